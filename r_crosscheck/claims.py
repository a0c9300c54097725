"""A table's printed numbers, and the R function that is to reach them again."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from numpy.typing import ArrayLike

Kind = Literal["count", "value", "ratio", "statistic", "p"]
KINDS = get_args(Kind)


@dataclass(frozen=True, eq=False)
class Claim:
    """A number, a vector or a matrix as it is printed. NaN is undefined, and R must find it so too.

    `kind` is a row of the table of tolerances: a "count" must be equal; a "value" is judged relative to R's; a
    "statistic" has no units and may be near zero (a χ², a residual, a share); "p" is a p-value; a "ratio" is an
    exponential, such as a rate or a ratio's limit, which is judged on the log scale. A value that may be
    near zero, such as a difference or a logarithm, needs a `scale`: the name of another of R's results, usually its
    standard error, against which it is judged where that is larger. `items` names the rows, for the reader.
    """

    values: ArrayLike
    kind: Kind = "value"
    scale: str | None = None
    items: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Check:
    """R calls `function(fit, **arguments)`, which returns a list or data frame with an entry for each of the `claims`.

    `script` is the R file that defines the function, or a path that differs from it only in suffix, so that a check.py
    can give `__file__`; `uses` are more such files, loaded first. Without `takes_fit` no fit is passed or needed.
    `source` says how R gets the numbers, if not by base R from the fit. `shared` says, a sentence each, what R takes
    from PoissCal on trust; `gaps` says which printed numbers are not checked, and makes the verdict "partly checked".
    """

    title: str
    script: str | os.PathLike[str]
    function: str
    arguments: Mapping[str, Any]
    claims: Mapping[str, Claim]
    source: str = ""
    takes_fit: bool = True
    uses: tuple[str | os.PathLike[str], ...] = ()
    shared: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    seconds: float = field(default=0.0, kw_only=True)  # roughly how long R needs, if that is more than a few fits

    @property
    def code(self) -> list[str]:
        """The text of each R file."""
        return [Path(path).with_suffix(".R").read_text(encoding="ascii") for path in (*self.uses, self.script)]


def wald_claims(table: Any, items: Sequence[str] = ()) -> dict[str, Claim]:
    """The columns that a table of `Fit.contrasts` shares with R's `contrast`."""
    kinds: dict[str, Kind] = {"se": "value", "df": "value", "p": "p"}
    claims = {name: Claim(table[name], kind, None, items) for name, kind in kinds.items() if name in table}
    for name in ("estimate", "ci_low", "ci_high"):
        if name in table:
            claims[name] = Claim(table[name], "value", "unit", items)
    return claims
