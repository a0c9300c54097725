"""The one step that decides which rows a model uses, and refuses values that cannot be counts or exposures."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array, Codes, Mask
from poisscal_engine.core.errors import DataError
from poisscal_engine.core.parallel import map_blocks
from poisscal_engine.core.phrases import counted, named_rows, quoted
from poisscal_engine.data.factors import Factor, identified
from poisscal_engine.options.model import ModelSpec
from poisscal_engine.options.timeline import ONE_SERIES

LARGEST = 1e100  # its square, summed over the rows, is still a float
_BLOCK = 2**16  # rows that stay in the processor's cache between two passes


def clusters_of(table: pd.DataFrame, spec: ModelSpec) -> Factor:
    """The cluster of each row of the table. With no cluster column each row is its own, labelled by its number."""
    if spec.cluster == ONE_SERIES:
        return Factor(np.zeros(len(table), dtype=np.intp), pd.Index(["all rows"]))
    if spec.cluster:
        return identified(table, spec.cluster)
    index = table.index if table.index.dtype.kind == "i" and table.index.is_unique else pd.RangeIndex(len(table))
    return Factor(np.arange(len(table)), index + 1, arranged=True, all_used=True)


def levels_in(found: Factor, rows: Codes | slice) -> Factor:
    """These rows of a factor, with only the levels that they use. Unlike `Factor.at`, it allows blanks."""
    chosen = Factor(found.codes[rows], found.values, found.arranged)
    return chosen.keeping(np.flatnonzero(np.bincount(chosen.codes + 1)[1:]))


@dataclass(frozen=True, eq=False)
class Exclusion:
    """Rows left out, as positions in the table. A row is counted under the first reason that applies to it."""

    code: str
    reason: str
    rows: Codes


def _ends(values: Array | Factor) -> tuple[float, float]:
    """The lowest and the highest number or code; NaN if any is blank."""
    if isinstance(values, Factor):
        return (0, len(values) - 1) if values.codes.min() >= 0 else (np.nan, np.nan)
    blocks = (values[start : start + _BLOCK] for start in range(0, len(values), _BLOCK))
    lows, highs = np.array([(block.min(), block.max()) for block in blocks]).T
    return float(lows.min()), float(highs.max())


class Selection:
    """The rows of a table that are still in use, and why the others are not."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.kept = np.ones(len(table), dtype=bool)
        self.exclusions: list[Exclusion] = []
        self.ends: dict[str, tuple[float, float]] = {}  # of each screened column of numbers with no blank, in all rows

    @property
    def rows(self) -> Codes | slice:
        """An index of the rows in use, which copies nothing if that is all of them."""
        return np.flatnonzero(self.kept) if self.exclusions else slice(None)

    def exclude(self, rows: Mask, code: str, reason: str) -> None:
        if len(found := np.flatnonzero(rows & self.kept)):
            self.exclusions.append(Exclusion(code, reason, found))
            self.kept[found] = False

    def refuse(self, rows: Mask, code: str, fault: str, remedy: str) -> None:
        if len(found := np.flatnonzero(rows & self.kept)):
            raise DataError(f"{fault} in {named_rows(self.table, found)}. {remedy}", code=code)

    def screen(
        self,
        roles: ModelSpec,
        count: Array,
        exposure: Array | None,
        weights: Array | None,
        others: Iterable[tuple[str, Array | Factor]],
    ) -> None:
        """Leave out rows with a blank or with nothing to count, and refuse impossible values in the rest."""
        named = [(roles.count, count), (roles.exposure, exposure), (roles.weights, weights), *others]
        self._exclude_blanks([(name, values) for name, values in named if name and values is not None])
        self._check_counts(roles.count, count)
        if exposure is not None:
            self._check_exposure(roles.exposure, exposure, count)
        if weights is not None:
            self._check_weights(roles.weights, weights)

    def reasons(self) -> str:
        return "; ".join(
            f"{len(e.rows):,} where {e.reason} ({named_rows(self.table, e.rows)})" for e in self.exclusions
        )

    def summary(self) -> str:
        """'leaves out 3 rows of 90: …'."""
        return f"leaves out {counted(int((~self.kept).sum()), 'row')} of {len(self.table):,}: {self.reasons()}."

    @np.errstate(over="ignore", invalid="ignore")
    def _exclude_blanks(self, columns: list[tuple[str, Array | Factor]]) -> None:
        """Leave out rows with a blank in any column, then refuse infinite values in those that remain."""
        suspect: list[tuple[str, Array]] = []
        each = map_blocks if len(self.table) > _BLOCK else map
        for (name, values), (low, high) in zip(columns, each(_ends, [values for _, values in columns]), strict=True):
            if low >= -LARGEST and high <= LARGEST:
                self.ends |= {} if isinstance(values, Factor) else {name: (low, high)}
            else:
                blank = values.codes < 0 if isinstance(values, Factor) else np.isnan(values)
                self.exclude(blank, "blank", f"{quoted(name)} is blank")
                suspect += [] if isinstance(values, Factor) else [(name, values)]
        for name, values in suspect:
            fault = f"Column {quoted(name)} is infinite, or too large to compute with,"
            self.refuse(np.abs(values) > LARGEST, "infinite", fault, "Correct those values, or filter the rows out.")

    def _check_counts(self, name: str, count: Array) -> None:
        if not count.min() >= 0:
            self.refuse(
                count < 0,
                "negative_count",
                f"The count {quoted(name)} is negative",
                "Counts are 0 or more. If a value such as −99 means missing, declare it a missing code.",
            )

    def _check_exposure(self, name: str | None, exposure: Array, count: Array) -> None:
        if exposure.min() > 0:
            return
        self.refuse(
            exposure < 0,
            "negative_exposure",
            f"The exposure {quoted(name)} is negative",
            "If the column is a logarithm, choose the raw exposure: it is logged for you. If not, correct those rows.",
        )
        self.refuse(
            (exposure == 0) & (count > 0),
            "events_without_exposure",
            f"There are events, but the exposure {quoted(name)} is zero,",
            "No rate can give events in no time. Correct the exposure or filter those rows out; if the column is a "
            "logarithm, choose the raw exposure.",
        )
        self.exclude(exposure == 0, "zero_exposure", f"{quoted(name)} is zero, with no events")

    def _check_weights(self, name: str | None, weights: Array) -> None:
        if not weights.min() > 0:
            fault = f"The weight {quoted(name)} is negative"
            self.refuse(weights < 0, "negative_weight", fault, "Weights are 0 or more. Correct those rows.")
            self.exclude(weights == 0, "zero_weight", f"the weight {quoted(name)} is zero")

    def check_any_left(self) -> None:
        if not self.kept.any():
            raise DataError(f"No rows are left: {self.reasons()}. Choose other columns, or fill them.", code="no_rows")
