"""Compute a project's analyses again, and hold them against what it stores."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from poisscal_engine.core.errors import PoisscalError
from poisscal_engine.data import Prepared
from poisscal_engine.pipeline.stages import Outcome
from poisscal_engine.project.comparison import Difference
from poisscal_engine.project.project import Project
from poisscal_engine.project.stored import StoredResult


@dataclass(frozen=True, eq=False)
class Rerun:
    """One analysis. It has either a `refusal`, or `prepared`, `outcome` and `result`."""

    name: str
    stored: StoredResult | None
    refusal: PoisscalError | None = None
    prepared: Prepared | None = None
    outcome: Outcome | None = None
    result: StoredResult | None = None
    differences: tuple[Difference, ...] = ()

    @property
    def reproduced(self) -> bool | None:
        """Whether the stored result came out again; None if none was stored."""
        return None if self.stored is None else not (self.refusal or self.differences)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "reproduced": self.reproduced,
            "differences": self.differences,
            "stored_verdict": self.stored.verdict if self.stored else None,
            "refusal": {"code": self.refusal.code, "message": str(self.refusal)} if self.refusal else None,
            "results": self.result.record.results if self.result else None,
        }


def rerun(project: Project, names: Iterable[str], verify: Callable[[Outcome], Outcome]) -> Iterator[Rerun]:
    """Recompute these analyses from the stored data. `verify` decides which R to ask, if any: no project says."""
    prepared = None
    for name in names:
        try:
            prepared = prepared or project.prepare()
            outcome = project.compute(name, prepared)
        except PoisscalError as refusal:
            yield Rerun(name, project.stored(name), refusal)
            continue
        outcome = verify(outcome)
        result = project.record(name, outcome, prepared)
        yield Rerun(name, project.stored(name), None, prepared, outcome, result, project.differences(result))
