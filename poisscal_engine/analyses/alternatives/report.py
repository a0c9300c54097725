"""How far the finding rests on the working correlation and the variance, in words."""

import pandas as pd

from poisscal_engine.analyses.alternatives.compute import Alternatives, try_alternatives
from poisscal_engine.analyses.procedure import Place, Procedure
from poisscal_engine.core.phrases import joined
from poisscal_engine.document.blocks import Block, Column, Number, Section, Table
from poisscal_engine.document.frames import with_interval

_NAMES = {"negative-binomial": "negative binomial variance", "exchangeable": "exchangeable correlation"}


class Report(Procedure[Alternatives]):
    """Its section is folded, and goes last, unless it has something to say."""

    def compute(self) -> Alternatives | None:
        return self.attempt("No alternative was tried", try_alternatives, self.fit, self.progress)

    def place(self) -> Place:
        return "listed" if self.result.notices else "last"

    def sections(self) -> list[Section]:
        return [self.section(self.blocks(), folded=not self.result.notices)]

    def blocks(self) -> list[Block]:
        columns = (
            Column("Comparison"),
            Column("Other choice"),
            Column("This fit", "The ratio and its interval as reported."),
            Column("With the other", "The ratio and its interval with the other choice."),
            Column("p", "For the difference between the two, allowing for the number of comparisons."),
        )
        rows = tuple(
            (
                row.label,
                _NAMES.get(one.name, one.name),
                with_interval(row.own_ratio, row.own_low, row.own_high),
                with_interval(row.ratio, row.ci_low, row.ci_high),
                Number(row.p, "p_value"),
            )
            for one in self.result.tried
            for row in one.table.itertuples()
        )
        offers = [notice for notice in self.result.notices if not notice.with_finding]
        note = "Each is a ratio with its interval. The p-value is for the difference between the two fits."
        return [*offers, Table("", columns, rows, (note,))] if rows else []

    def methods(self) -> list[str]:
        names = [_NAMES.get(one.name, one.name) for one in self.result.tried]
        return [f"As a check, the finding was also estimated with {joined(names, 'and with')}."] if names else []

    def tables(self) -> dict[str, pd.DataFrame]:
        tried = [one.table.assign(choice=one.name) for one in self.result.tried]
        return {"alternatives": pd.concat(tried, ignore_index=True)} if tried else {}
