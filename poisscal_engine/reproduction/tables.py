"""The report's further tables for the script: the analyses' own R files as code, and all else as data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from r_crosscheck import Check, Claim, Problem
from r_crosscheck.exchange import message_bytes
from r_crosscheck.process import HERE
from r_crosscheck.tolerances import SMALLEST

_SHARED = (HERE / "r" / "message.R", HERE / "r" / "checks.R", Path(__file__).with_name("tables.R"))


def tables_code(checks: Sequence[Check]) -> str:
    """R code that defines the list `analyses`, of each file that a check needs, and the functions that use it."""
    files = {name: code for check in checks for name, code in zip(_files(check), check.code, strict=True)}
    return "\n".join(
        [
            f"smallest <- {SMALLEST}\n",
            *(path.read_text(encoding="ascii") for path in _SHARED),
            "analyses <- list()",
            *(f'\nanalyses[["{name}"]] <- quote({{\n{code}}})' for name, code in files.items()),
        ]
    )


def tables_data(problem: Problem, checks: Sequence[Check], gaps: Sequence[str]) -> bytes:
    """What R's `read_value` reads. The user's names and labels are here, and never in that code."""
    return message_bytes(
        {
            "formula": problem.formula(problem.names),
            "cluster_order": problem.cluster_order,
            "gaps": [*gaps, *(gap for check in checks for gap in check.gaps)],
            "checks": [
                {
                    "title": check.title,
                    "files": _files(check),
                    "name": check.function,
                    "takes_fit": check.takes_fit,
                    "arguments": check.arguments,
                    "claims": {name: _claim(claim) for name, claim in check.claims.items()},
                }
                for check in checks
            ],
        }
    )


def _files(check: Check) -> list[str]:
    """The names of a check's R files, such as "rates/check.R"."""
    return [f"{path.parent.name}/{path.stem}.R" for path in map(Path, (*check.uses, check.script))]


def _claim(claim: Claim) -> dict[str, Any]:
    values = np.asarray(claim.values, dtype=float)
    return {"values": values, "kind": claim.kind, "scale": claim.scale, "items": [*map(str, claim.items)]}
