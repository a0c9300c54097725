"""The record of one verification, as reports show it and projects store it."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self

import msgspec

Verdict = Literal["agrees", "differs", "partly_checked", "reference_failed", "not_run"]


class Comparison(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One quantity from both sides. None is undefined; `agrees` is None where there was nothing to compare.

    `quantity` is a key of `TOLERANCES`, and `difference` is scaled as that table says.
    """

    quantity: str
    item: str
    engine: float | None
    reference: float | None
    difference: float | None
    tolerance: float
    agrees: bool | None
    table: str = ""  # the title of its line
    source: str = ""  # of R's value


class Line(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One table of the results: how many of its numbers were compared, how many agreed, and where R's came from."""

    title: str
    compared: int
    agreed: int
    largest: float | None = None  # difference
    sources: tuple[str, ...] = ()

    @classmethod
    def of(cls, title: str, comparisons: Sequence[Comparison]) -> Self:
        """The line that sums up all of a table's comparisons."""
        made = [one for one in comparisons if one.agrees is not None]
        largest = max((one.difference for one in made if one.difference is not None), default=None)
        sources = tuple(dict.fromkeys(one.source for one in made if one.source))
        return cls(title, len(made), sum(bool(one.agrees) for one in made), largest, sources)

    def joined(self, other: Self) -> Self:
        """One line for this and another part of the same table."""
        largest = max((line.largest for line in (self, other) if line.largest is not None), default=None)
        sources = tuple(dict.fromkeys((*self.sources, *other.sources)))
        return type(self)(self.title, self.compared + other.compared, self.agreed + other.agreed, largest, sources)


class Verification(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """`message` says why there was no comparison, and what to do.

    `gaps` are the reasons why a verdict falls short of "agrees"; `shared` is what both sides took on trust.
    `tables` counts every number compared; `comparisons` has only the worst of a long column.
    """

    verdict: Verdict
    message: str = ""
    tables: tuple[Line, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    gaps: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()
    engine_iterations: int | None = None
    reference_converged: bool | None = None
    warnings: tuple[str, ...] = ()
    bridge: str = ""
    versions: dict[str, str] = {}
    data_sha256: str = ""
    carried_over: bool = False  # from a run on the very same request and numbers, made before an edit

    @property
    def not_checked(self) -> tuple[str, ...]:
        """Everything that R did not reach by itself, a sentence or two for each."""
        return (*self.gaps, *self.shared)

    def adding(
        self,
        tables: Iterable[Line] = (),
        comparisons: Iterable[Comparison] = (),
        gaps: Iterable[str] = (),
        shared: Iterable[str] = (),
        **changes: Any,
    ) -> Self:
        """A copy with more findings, and the verdict that follows. A run that R did not finish keeps its verdict."""
        by_title = {line.title: line for line in self.tables}
        for line in tables:
            by_title[line.title] = by_title[line.title].joined(line) if line.title in by_title else line
        lines, all_gaps = tuple(by_title.values()), tuple(dict.fromkeys((*self.gaps, *gaps)))
        verdict = self.verdict
        if verdict in ("agrees", "partly_checked"):
            differs = any(line.agreed < line.compared for line in lines)
            verdict = "differs" if differs else "partly_checked" if all_gaps else "agrees"
        return msgspec.structs.replace(
            self,
            verdict=verdict,
            tables=lines,
            comparisons=(*self.comparisons, *comparisons),
            gaps=all_gaps,
            shared=tuple(dict.fromkeys((*self.shared, *shared))),
            **changes,
        )

    def to_json(self) -> dict[str, Any]:
        """Every field, and `not_checked`, as plain values."""
        return msgspec.json.decode(msgspec.json.encode(self)) | {"not_checked": list(self.not_checked)}
