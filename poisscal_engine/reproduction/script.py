"""The R script: this model's settings, around the very functions that verification runs."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from string import Template

import numpy as np

from poisscal_engine.core.versions import VERSION
from poisscal_engine.design.variables import Categorical
from poisscal_engine.model import Fit
from poisscal_engine.verification.sampling import sample_size
from poisscal_engine.verification.translation import levels_of
from r_crosscheck import Problem
from r_crosscheck.process import HERE
from r_crosscheck.tolerances import RELATIVE, SMALL_CORRELATION, SMALL_KAPPA, SMALLEST

_FUNCTIONS = ("design", "correlations", "gee", "inference", "series", "geepack")
_BUILT = {
    "step": "as.double({since} >= 0)",
    "slope": "pmax({since}, 0) / {length}",
    "ever": "as.double(is.finite(rows$start))",
    "trend": "{since} / {length}",
    "cosine": "cos(2 * pi * {since} / {length})",
    "sine": "sin(2 * pi * {since} / {length})",
}
_TAKEN = re.compile(
    "count|cluster|time|exposure|weight|clock|start|ns|stringsAsFactors"  # the script's names, then R's own
    "|if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA|NA_[a-z]+_"
)


class _Template(Template):
    delimiter = "@"  # R has its own use for $


def script_text(fit: Fit, problem: Problem, places: list[tuple[str, int]], tables: str) -> str:
    """ASCII text, so that it reads the same in any locale.

    `places` has each column's name and place in rows.csv, and `tables` is the code of the report's other tables.
    """
    names = [_r_name(name, place) for place, name in enumerate(fit.spec.predictors)]
    quick = sample_size(fit) is None
    return _Template(Path(__file__).with_name("template.R").read_text(encoding="ascii")).substitute(
        version=VERSION,
        columns=",\n".join(_columns(fit, problem, places, names)),
        built=_built(fit, problem, names),
        plain=_plain_call(problem, names, quick),
        fitter="fit_geepack" if quick else "fit_gee",
        settings=",\n".join(f"  {setting}" for setting in _settings(problem, names)),
        functions="\n".join((HERE / "r" / f"{name}.R").read_text(encoding="ascii") for name in _FUNCTIONS).strip(),
        predictors=_vector(map(_r_string, names)),
        tables=tables,
        tolerance=RELATIVE,
        small_correlation=SMALL_CORRELATION,
        small_kappa=SMALL_KAPPA,
        smallest=SMALLEST,
    )


def _columns(fit: Fit, problem: Problem, places: list[tuple[str, int]], names: list[str]) -> Iterator[str]:
    """The arguments of `data.frame`, each under a comment with the user's name for it where that differs."""
    predictors = dict(zip(problem.names, names, strict=True))
    for role, (source, place) in zip(problem.columns(), places, strict=True):
        name, values = predictors.get(role, role), f"file[[{place}]]"
        if role in predictors and isinstance(variable := fit.design.coding.variables[source], Categorical):
            values = f"factor({values}, labels = {_vector(map(_r_string, levels_of(fit, variable)))})"
        yield ("" if name == source else f"  # {_r_string(source)}\n") + f"  {name} = {values}"


def _built(fit: Fit, problem: Problem, names: list[str]) -> str:
    """A line for each column that is built from the time, as `built_term` in series.R builds it."""
    lines = []
    for source, name, predictor in zip(fit.spec.predictors, names, problem.predictors, strict=True):
        if recipe := predictor.built:
            since = f"(rows$clock - {repr(float(recipe['origin'])) if 'origin' in recipe else 'rows$start'})"
            expression = _BUILT[recipe["kind"]].format(since=since, length=repr(float(recipe["length"])))
            lines.append(f"\nrows${name} <- {expression}  # {_r_string(source)}")
    return "".join(lines)


def _plain_call(problem: Problem, names: list[str], quick: bool) -> str:
    """The call to geeglm that a reviewer would type, or why there is none. Unless it is `quick`, it is not run."""
    if obstacle := _obstacle(problem):
        return f"# No plain call to geeglm fits this model: {obstacle}."
    offset = " + offset(log(exposure))" if problem.exposure is not None else ""
    by_visit = problem.correlation in ("ar1", "unstructured")
    arguments = ["id = cluster", *["waves = time"] * by_visit, *["weights = weight"] * (problem.weights is not None)]
    lines = [
        "library(geepack)",
        *["library(splines)"] * any(predictor.kind == "spline" for predictor in problem.predictors),
        f"sorted <- rows[order(rows$cluster{', rows$time' * by_visit}), ]",
        f"plain <- geeglm(count {problem.formula(names)}{offset}, family = poisson, data = sorted,",
        f"                {', '.join(arguments)}, corstr = {_r_string(problem.correlation)})",
        "print(summary(plain))",
    ]
    if not quick:
        return "\n# ".join(["# geepack would take over a minute on these rows, so only base R is run.", *lines])
    opening = (
        "# Its errors are the plain sandwich, and it stops at about four digits. The rest of this script goes further."
    )
    return "\n".join([opening, *lines])


def _obstacle(problem: Problem) -> str:
    if problem.kappa != 0:
        return "geepack has no negative binomial variance"
    if problem.convention != "geepack":
        return "it follows another package's estimators"
    if problem.clock is not None and not problem.cluster.any():
        return "one series has no sandwich"
    if problem.dropout:
        return "its weights for dropout must be estimated first"
    if problem.correlation in ("independence", "exchangeable"):
        return ""
    if problem.correlation not in ("ar1", "unstructured") or problem.time is None:
        return "geeglm has no such working correlation by name"
    visit = np.unique(problem.time, return_inverse=True)[1]
    if problem.correlation == "unstructured":
        complete = (np.bincount(problem.cluster) == visit.max() + 1).all() and visit.max() > 1
        return "" if complete else "its unstructured correlation fails on skipped visits, or on two"
    order = np.lexsort((visit, problem.cluster))
    gaps = np.diff(visit[order])[np.diff(problem.cluster[order]) == 0]
    regular = len(gaps) and np.median(gaps) == 1
    return "" if regular else "from its own start, its AR(1) may diverge on such irregular visits"


def _settings(problem: Problem, names: list[str]) -> Iterator[str]:
    """The arguments of `gee_model` that this model needs."""
    yield f"formula = {problem.formula(names)}"
    yield f"correlation = {_r_string(problem.correlation)}"
    if problem.correlation == "m-dependent":
        yield f"lags = {problem.lags}"
    if problem.given is not None:
        yield f"given = {_vector(repr(float(alpha)) for alpha in problem.given)}"
    if problem.kappa != 0:
        yield f"kappa = {'NA' if problem.kappa is None else repr(float(problem.kappa))}"
    for name in ("convention", "se", "df", *["kappa_by"] * (problem.kappa is None)):
        yield f"{name} = {_r_string(getattr(problem, name))}"
    yield f"level = {float(problem.level)!r}"
    if problem.newey_west_lags is not None:
        yield f"newey_west_lags = {problem.newey_west_lags}"
    if problem.dropout:
        yield "dropout = TRUE"


def _r_name(name: str, place: int) -> str:
    """The user's name if it is a plain word. The generated one has a dot, so it cannot clash."""
    plain = re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) and not _TAKEN.fullmatch(name)
    return name if plain else f"predictor.{place + 1}"


def _r_string(text: str) -> str:
    """A literal in which anything but plain ASCII is escaped. R cannot hold a null or half a surrogate pair."""
    text = re.sub("[\x00\ud800-\udfff]", "\ufffd", text.replace("\\", "\\\\").replace('"', '\\"'))
    return '"' + re.sub("[^ -~]", lambda found: f"\\U{{{ord(found[0]):X}}}", text) + '"'


def _vector(items: Iterable[str]) -> str:
    return f"c({', '.join(items)})"
