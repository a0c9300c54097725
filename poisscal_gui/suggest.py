"""Likely roles for a table's columns, from their names and values. They are only ever offered, never assumed."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

import pandas as pd

SAMPLE_ROWS = 20_000
SAMPLE_COLUMNS = 200
MOST_TIMES = 5
FEW_CLUSTERS = 10  # with a row for each subject, fewer regions than this are a predictor, and there is no cluster
_SUBJECTS = {"id", "subject", "patient", "participant", "person", "usubjid", "subjid"}

# Words in a column's name that hint at a role, strongest first.
_HINTS = {
    "count": "count events event cases case y outcome num n number seizures deaths incidents accidents falls "
    "infections claims admissions episodes injuries attacks exacerbations relapses died infected visits total",
    "cluster": "cluster subject patient participant person id usubjid subjid pid siteid site centre center hospital "
    "clinic practice ward school household family firm company provider county region state unit",
    "time": "visit period wave occasion time week month quarter year day date",
    "exposure": "exposure offset persontime personyears pyears py pyrs followup risk duration trtdur population "
    "pop weeks days months years hours nights miles km service length",
}


@dataclass(frozen=True)
class Suggestion:
    """`wide` names columns that look like one count at several visits; such a table needs reshaping before any role.

    `one_row_each` says that the rows are of different subjects, and nothing looks like a cluster of them.
    """

    roles: dict[str, str] = field(default_factory=dict)
    wide: tuple[str, ...] = ()
    one_row_each: bool = False
    lacks_predictions: bool = False  # the question needs a column of them, and none is named as one


def suggest(table: pd.DataFrame) -> Suggestion:
    """What to offer for a table that has no model yet."""
    roles, rows = suggest_roles(table), table.iloc[:SAMPLE_ROWS, :SAMPLE_COLUMNS]
    series: dict[str, list[str]] = {}
    for name in rows.columns:
        if rows[name].dtype.kind in "if" and rows[name].min() >= 0 and _counts(rows[name]) and rows[name].max() > 1:
            series.setdefault(re.sub(r"\d+", "#", name), []).append(name)
    longest = max(series.values(), key=len, default=[])
    is_long = "time" in roles or roles.get("count") not in (None, *longest)
    if len(longest) > 1 and not is_long:
        return Suggestion(wide=tuple(longest))
    whole = (table[name] for name in _subject_ids(rows))  # the first rows may all be of one visit
    return Suggestion(roles, one_row_each="cluster" not in roles and any(ids.is_unique for ids in whole))


def suggest_roles(table: pd.DataFrame) -> dict[str, str]:
    """Columns for some of 'count', 'cluster', 'time' and 'exposure'."""
    rows = table.iloc[:SAMPLE_ROWS, :SAMPLE_COLUMNS]
    roles: dict[str, str] = {}

    def free() -> list[str]:
        return [name for name in rows.columns if name not in roles.values()]

    def take(role: str, candidates: list[str], otherwise: str | None = None) -> None:
        ranked = [(rank, name) for name in candidates if (rank := _rank(role, name)) is not None]
        if choice := min(ranked, key=lambda pair: pair[0])[1] if ranked else otherwise:
            roles[role] = choice

    repeated = [name for name in free() if _repeats(rows[name], whole=len(table) <= SAMPLE_ROWS)]
    times = [name for name in free() if _rank("time", name) is not None][:MOST_TIMES]

    def times_of(cluster: str) -> list[str]:
        return [name for name in times if name != cluster and not rows.duplicated([cluster, name]).any()]

    series = [name for name in times if rows[name].is_unique]  # such a time tells apart the rows of any column
    unnamed = (
        name
        for name in repeated
        if name not in times and (_stands_in_runs(rows[name]) or (not series and times_of(name)))
    )
    take("cluster", repeated, next(unnamed, None))
    if "cluster" in roles:
        take("time", times_of(roles["cluster"]))
    elif not _subject_ids(rows):
        take("time", series)
    if "time" not in roles and "cluster" in roles and rows[roles["cluster"]].nunique() < FEW_CLUSTERS:
        take("cluster", _subject_ids(rows))
    if "cluster" in roles and table[roles["cluster"]].is_unique:
        del roles["cluster"]
        roles.pop("time", None)
    numbers = [name for name in free() if rows[name].dtype.kind in "if" and rows[name].min() >= 0]
    take("exposure", [name for name in numbers if rows[name].gt(0).mean() > 0.8 and not _logged(name)])
    counts = [name for name in numbers if name in free() and _counts(rows[name]) and _rank("cluster", name) is None]
    with_zeros = [name for name in counts if rows[name].min() == 0 and rows[name].max() > 1]
    yes_no = [name for name in free() if rows[name].dtype.kind not in "ifM" and _rank("count", name) is not None]
    counts += [name for name in yes_no if rows[name].nunique() == 2]
    take("count", counts, with_zeros[0] if len(with_zeros) == 1 else None)
    return {role: roles[role] for role in _HINTS if role in roles}


def _subject_ids(rows: pd.DataFrame) -> list[str]:
    """The columns that are named as subjects' ids and do not repeat in these rows."""
    return [name for name in rows.columns if _SUBJECTS & {*_words(name)} and rows[name].is_unique]


def _words(name: str) -> list[str]:
    """'wardFalls_2' is ward and falls; 'AGEGR1N' is one word."""
    words = re.findall(r"[a-z][a-z0-9]*", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return [word.rstrip("0123456789") for word in words]


def _rank(role: str, name: str) -> int | None:
    """The place of the name's strongest hint. A name such as 'ward falls' is a count, and so no cluster."""
    words = _words(name)
    if {"age", "base", "baseline"} & set(words):
        return None
    if role == "cluster" and "id" not in words and {_rank("count", name), _rank("exposure", name)} != {None}:
        return None
    spellings = {*words, "".join(words), *(first + second for first, second in pairwise(words))}
    return next((rank for rank, hint in enumerate(_HINTS[role].split()) if hint in spellings), None)


def _logged(name: str) -> bool:
    return bool({"log", "ln"} & set(_words(name)))


def _counts(values: pd.Series) -> bool:
    return bool(values.nunique() > 1 and values.dropna().mod(1).eq(0).all())


def _repeats(values: pd.Series, whole: bool) -> bool:
    """Whether a column could name clusters. In part of a long, shuffled table, ids may not have repeated yet."""
    if values.dtype.kind == "M" or (values.dtype.kind == "f" and not _counts(values)):
        return False
    return bool(values.nunique() > 2 and (not whole or values.nunique() < values.count()))


def _stands_in_runs(values: pd.Series) -> bool:
    """Whether each value fills one unbroken stretch of several rows, as ids do in a sorted file."""
    return bool(5 <= values.ne(values.shift()).sum() == values.nunique() <= len(values) / 2)
