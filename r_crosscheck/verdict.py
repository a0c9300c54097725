"""The record of one verification, as reports show it and projects store it."""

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


class Verification(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """`message` says why there was no comparison, and what to do.

    `gaps` are the reasons why a verdict falls short of "agrees"; `shared` is what both sides took on trust.
    """

    verdict: Verdict
    message: str = ""
    comparisons: tuple[Comparison, ...] = ()
    gaps: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()
    engine_iterations: int | None = None
    reference_converged: bool | None = None
    warnings: tuple[str, ...] = ()
    bridge: str = ""
    versions: dict[str, str] = {}
    data_sha256: str = ""

    def to_json(self) -> dict[str, Any]:
        """Plain values, which `from_json` reads back."""
        return msgspec.json.decode(msgspec.json.encode(self))

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        """Raises `msgspec.ValidationError` for anything that `to_json` could not have written."""
        return msgspec.convert(values, cls)
