"""The finding with suppressed counts, such as '<5', at each end of their range."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from poisscal_engine.core.notices import Notice
from poisscal_engine.core.phrases import counted, quoted
from poisscal_engine.core.progress import Progress
from poisscal_engine.core.suppression import range_columns
from poisscal_engine.data.factors import numbers
from poisscal_engine.model import Fit, refit_model
from poisscal_engine.model.main_contrasts import about, main_contrasts, named_effect

_MOST_CONTRASTS = 12


@dataclass(frozen=True, eq=False)
class SuppressedRange:
    """`table` has label, end, ratio, ci_low and ci_high, for each of the finding's contrasts at each end."""

    rows: int
    table: pd.DataFrame
    notices: tuple[Notice, ...]

    def to_json(self) -> dict[str, Any]:
        return {"rows": self.rows, "estimates": self.table.to_dict("records")}


def suppressed_range(fit: Fit, progress: Progress) -> SuppressedRange | None:
    """Refit at each end of the range; None unless a step put in a value for suppressed counts among the rows used."""
    columns = range_columns(fit.spec.count)
    if not set(columns) <= set(fit.table.columns):
        return None
    lowest, highest = (numbers(fit.table, name, "the count")[fit.design.rows] for name in columns)
    if not (rows := int(np.count_nonzero(lowest != highest))):
        return None
    found = []
    for end, name in zip(("lowest", "highest"), columns, strict=True):
        other = refit_model(fit.table, replace(fit.spec, count=name), progress)
        for contrast in main_contrasts(about(other, named_effect(fit.design)).design)[:_MOST_CONTRASTS]:
            estimates = other.contrasts(contrast.weights)[["estimate", "ci_low", "ci_high"]]
            found.append((contrast.label, end, *np.exp(estimates.iloc[0])))
    table = pd.DataFrame(found, columns=["label", "end", "ratio", "ci_low", "ci_high"])
    message = f"{quoted(fit.spec.count)} is suppressed in {counted(rows, 'row')}, and a value was put in its place."
    if found:
        first = table[table["label"] == found[0][0]]
        ends = [
            f"{row.ratio:#.3g} ({row.ci_low:#.3g} to {row.ci_high:#.3g}) with them all at their {row.end}"
            for row in first.itertuples()
        ]
        message += f" {f'The ratio for {found[0][0]}' if fit.spec.terms else 'The rate'} is {', and '.join(ends)}."
    return SuppressedRange(rows, table, (Notice("suppressed_range", message, about="answers", with_finding=True),))
