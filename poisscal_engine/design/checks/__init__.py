"""Questions about the rows of a design that can be asked before it is fitted."""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from poisscal_engine.core.errors import DataError, ModelError
from poisscal_engine.core.notices import Notice
from poisscal_engine.design.asking import ask
from poisscal_engine.design.checks import first_rows, ids, missing_codes, months, totals
from poisscal_engine.design.design import Design, build_design
from poisscal_engine.options.model import ModelSpec

CHECKS: tuple[Callable[[Design], Iterable[Notice]], ...] = (
    first_rows.questions,
    ids.questions,
    months.questions,
    missing_codes.questions,
    totals.questions,
)
"""Each yields a notice for each question that it has: the cause and the rows, with the answers as its remedies."""

_AFTER_BLANKS = ("no_rows", "no_events", "constant_predictor", "unknown_reference")  # refusals that blanks can cause


def questions(design: Design) -> Iterator[Notice]:
    """Every check's questions, in the order of `CHECKS`. A check runs only once the earlier ones are answered."""
    for check in CHECKS:
        yield from check(design)


def design_or_question(table: pd.DataFrame, spec: ModelSpec) -> Design:
    """Build the design. If it is refused because values stand on first rows alone, ask about that instead."""
    try:
        return build_design(table, spec)
    except (DataError, ModelError) as refusal:
        if refusal.code in _AFTER_BLANKS and len(table):
            ask(first_rows.table_questions(table, spec), spec.accept)
        raise
