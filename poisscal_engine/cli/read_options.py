"""The command line's flags for reading and preparing a file."""

import argparse
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

import msgspec

from poisscal_engine.data import ReadOptions, Source, Step, load_steps
from poisscal_engine.data.formats.delimited import SEPARATORS
from poisscal_engine.data.source import DateOrder, Kind
from poisscal_engine.notices import Remedy

_WORDS = {"separator": SEPARATORS, "decimal": {".": "point", ",": "comma"}}
_REPEATED: dict[str, Any] = {"action": "append"}


def _pair(text: str) -> tuple[str, str]:
    """An '=' or a backslash in the column's name has a backslash before it."""
    if not (pair := re.fullmatch(r"((?:\\.|[^\\=])*)=(.*)", text, re.DOTALL)):
        raise argparse.ArgumentTypeError("give a column and a value, as in COL=VALUE")
    return re.sub(r"\\([\\=])", r"\1", pair[1]), pair[2]


_FLAGS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "sheet": ("--sheet", "the workbook's sheet", {"metavar": "NAME"}),
    "encoding": ("--encoding", "such as utf-8, cp1252 or shift_jis", {"metavar": "NAME"}),
    "separator": ("--separator", f"{', '.join(SEPARATORS.values())}, or any one character", {"metavar": "CHAR"}),
    "header_row": ("--header-row", "the row of column names, from 1; 0 for none", {"type": int, "metavar": "N"}),
    "first_row": ("--first-row", "the first row of data", {"type": int, "metavar": "N"}),
    "footer_rows": ("--footer-rows", "how many filled rows at the end are not data", {"type": int, "metavar": "N"}),
    "totals": ("--totals", "what to do with rows that look like totals", {"choices": ("drop", "keep")}),
    "fill_short_rows": (
        "--fill-short-rows",
        "treat cells absent from a row's end as missing",
        {"action": "store_true"},
    ),
    "decimal": ("--decimal", "the decimal mark", {"choices": ("point", "comma", ".", ","), "metavar": "point|comma"}),
    "date_order": ("--date-order", "the order in a date such as 03/04/2020", {"choices": get_args(DateOrder)}),
    "missing": ("--missing", "a code for a missing value, in any column", _REPEATED | {"metavar": "CODE"}),
    "missing_in": ("--missing-in", "the same, in one column", _REPEATED | {"type": _pair, "metavar": "COL=CODE"}),
    "types": ("--type", f"{', '.join(get_args(Kind))}", _REPEATED | {"type": _pair, "metavar": "COL=TYPE"}),
    "case": ("--case", "merge or keep levels that differ by case", _REPEATED | {"type": _pair, "metavar": "COL=merge"}),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading and preparing the data")
    for field, (flag, text, settings) in _FLAGS.items():
        group.add_argument(flag, dest=f"read_{field}", default=None, help=text, **settings)
    group.add_argument("--catalogue", metavar="FILE", help="the SAS catalogue that holds the value labels")
    group.add_argument("--steps", metavar="FILE", help="preparation steps, as JSON")
    group.add_argument(
        "--with", dest="others", action="append", default=[], metavar="FILE", help="a further file that a step names"
    )


def from_arguments(args: argparse.Namespace) -> ReadOptions:
    given = {field: value for field in _FLAGS if (value := getattr(args, f"read_{field}")) is not None}
    for field in _WORDS.keys() & given.keys():
        given[field] = {word: sign for sign, word in _WORDS[field].items()}.get(given[field], given[field])
    codes: dict[str, list[str]] = {}
    for name, code in given.get("missing_in", ()):
        codes.setdefault(name, []).append(code)
    by_column = {field: dict(given.get(field, ())) for field in ("types", "case")}
    return ReadOptions().changed(**given | by_column | {"missing_in": codes})


def inputs(args: argparse.Namespace, path: str) -> tuple[Source, tuple[Step, ...], tuple[Source, ...]]:
    """The arguments of `data.prepare`."""
    steps = load_steps(args.steps) if args.steps else ()
    return (
        Source.from_path(path, from_arguments(args), args.catalogue),
        steps,
        tuple(map(Source.from_path, args.others)),
    )


def to_arguments(options: ReadOptions) -> list[str]:
    """The flags that `from_arguments` reads back as `options`."""
    return list(_arguments(msgspec.structs.asdict(options)))


def advice(remedies: Sequence[Remedy]) -> str:
    """The flags that answer a question about reading, a line for each answer."""
    answers = [(remedy.label, shlex.join(_arguments(remedy.changes))) for remedy in remedies if remedy.target == "read"]
    return "\n".join(f"  {text}: {flags}" for text, flags in answers if flags)


def _arguments(changes: Mapping[str, Any]) -> Iterator[str]:
    for field, value in changes.items():
        flag = _FLAGS[field][0]
        if value is True:
            yield flag
        elif isinstance(value, dict):
            for name, chosen in value.items():
                for each in [chosen] if isinstance(chosen, str) else chosen:
                    yield "=".join([flag, re.sub(r"([\\=])", r"\\\1", name), each])
        elif isinstance(value, tuple):
            yield from (f"{flag}={each}" for each in value)
        elif value is not None and value is not False:
            yield f"{flag}={_WORDS.get(field, {}).get(value, value)}"
