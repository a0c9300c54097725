"""A study holds the data, any fit, and the analyses run so far. A procedure is one analysis of one study."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np
import pandas as pd

from poisscal_engine.analyses import ANALYSES
from poisscal_engine.analyses.kind import Kind
from poisscal_engine.analyses.specification import AnalysisSpec, Spec
from poisscal_engine.core.errors import Cancelled, PoisscalError, QuestionError
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.progress import Progress, silent
from poisscal_engine.design.asking import ask
from poisscal_engine.document.blocks import Block, Section
from poisscal_engine.model import Fit
from poisscal_engine.model.main_contrasts import about

R = TypeVar("R")
T = TypeVar("T")
Place = Literal["first", "listed", "last"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study:
    """Each result is an attribute, such as `study.calibration`: None if it was not asked for, failed or is to come."""

    spec: Spec
    table: pd.DataFrame
    fit: Fit | None = None  # None for supplied predictions
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # further files, by name
    new_table: pd.DataFrame | None = None  # a Python caller's, in place of any file that the options name
    whole: bool = True  # False if a Python caller asked for one part alone
    done: tuple["Procedure[Any]", ...] = ()

    def __getattr__(self, name: str) -> Any:
        if not any(name in kind.names for kind in ANALYSES):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return next((own.results.get(name) for own in self.done if name in own.kind.names), None)

    @property
    def pending(self) -> list[Kind]:
        """The analyses that apply and have not been run."""
        return [kind for kind in self.spec.KINDS if all(own.kind is not kind for own in self.done)]

    @property
    def found(self) -> list["Procedure[Any]"]:
        """The analyses in `done` that have a result."""
        return [own for own in self.done if any(own.results.values())]

    @property
    def notices(self) -> tuple[Notice, ...]:
        """The fit's, and then each analysis's."""
        notices = [*self.fit.notices] if self.fit else []
        for own in self.done:
            notices += [*own.raised, *(own.notices() if own in self.found else ())]
        return tuple(notices)

    def second_table(self, name: str | None) -> pd.DataFrame | None:
        return self.tables.get(name or "") if self.new_table is None else self.new_table

    def run(self, kinds: Iterable[Kind], progress: Progress = silent) -> Self:
        """A copy of the study with these analyses done too, in this order."""
        study = self
        if self.fit and isinstance(self.spec, AnalysisSpec):
            study = replace(self, fit=about(self.fit, self.spec.answers.effect))
        for kind in kinds:
            own = procedure_of(kind)(kind, study, progress)
            if all(earlier.result is not None for earlier in study.done if earlier.kind.key in kind.needs):
                own.results[kind.key] = own.compute()
            own.progress = silent  # a result does not keep its caller alive
            study = replace(study, done=(*study.done, own))
        return study


class Procedure(Generic[R]):
    """A subclass has `compute`, whose result is an R, and overrides what else it needs.

    The methods from `sections` on are called only if there is a result.
    """

    references: ClassVar[Mapping[str, str]] = {}
    """The works that `methods` may cite, each under its citation: "Pan, 2001"."""

    def __init__(self, kind: Kind, study: Study, progress: Progress = silent) -> None:
        self.kind, self.study, self.progress = kind, study, progress  # the study has the earlier analyses' results
        self.options: Any = getattr(study.spec, kind.part)
        self.results: dict[str, Any] = dict.fromkeys(kind.names)  # `compute` sets those of `kind.further` itself
        self.raised: list[Notice] = []  # by `attempt` and `ask`; they open its section

    @property
    def fit(self) -> Fit:
        """An analysis of supplied predictions looks at `study.fit`, which may be None."""
        assert self.study.fit
        return self.study.fit

    @property
    def result(self) -> R:
        return self.results[self.kind.key]

    def before_fit(self) -> None:
        """Raise any refusal that needs no fit, so that the user does not wait for one."""

    def compute(self) -> R | None:
        """The result; None if it was not asked for or does not apply. A refusal outside `attempt` stops the study."""
        raise NotImplementedError

    def attempt(self, lost: str, work: Callable[..., T], *arguments: Any) -> T | None:
        """Do work whose failure costs nothing else: None, with a notice that opens with `lost`. Questions pass."""
        self.progress("Computing the answers")
        remedies: tuple[Remedy, ...] = ()
        try:
            with np.errstate(all="ignore"):
                return work(*arguments)
        except (Cancelled, QuestionError):
            raise
        except PoisscalError as error:
            code, cause = error.code, str(error)
            remedies = tuple(one for one in error.remedies if one.target == self.kind.part)  # not a refit's own
        except np.linalg.LinAlgError:
            code, cause = "singular", "A matrix that it needs is singular. Try a simpler model."
        except MemoryError:
            code, cause = "out_of_memory", "It needs more memory than is free."
        self.raised.append(Notice(code, f"{lost}. {cause}", about=self.kind.part, remedies=remedies))
        return None

    def ask(self, *questions: Notice) -> None:
        """Stop at the first question that the user has not accepted. Accepted ones become cautions on the finding."""
        self.raised += ask(questions, self.study.spec.roles.accept)

    def sections(self) -> Sequence[Section]:
        """The analysis's sections: by default one, which holds `blocks`."""
        return [self.section(self.blocks())]

    def section(self, blocks: Sequence[Block], title: str = "", folded: bool = False) -> Section:
        """Its main section, which opens with what was `raised`."""
        return Section(self.kind.key, title or self.kind.title, (*self.raised, *blocks), folded and not self.raised)

    def blocks(self) -> Sequence[Block]:
        """The content of the main section, including each of the `notices` where it belongs."""
        return ()

    def place(self) -> Place:
        """Where the analysis's sections stand on their page."""
        return "listed"

    def finding(self) -> Sequence[str]:
        """Sentences to lead the results and a report's summary, in place of the fit's. The first analysis's win."""
        return ()

    def notices(self) -> Sequence[Notice]:
        return getattr(self.result, "notices", ())

    def methods(self) -> Sequence[str]:
        """Sentences for a paper's methods section, in the past tense."""
        return ()

    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Every table in full, with no index, under a name that is safe for a file."""
        return {}

    @staticmethod
    def aligned(key: str, stored: Any, recomputed: Any) -> tuple[Any, Any]:
        """The two values of any key within its JSON, made comparable where rounding may change more than digits."""
        return stored, recomputed

    def to_json(self) -> dict[str, Any]:
        """Each result's own `to_json`, by name."""
        return {
            name: [one.to_json() for one in result] if isinstance(result, tuple) else result and result.to_json()
            for name, result in self.results.items()
        }


def procedure_of(kind: Kind) -> type[Procedure[Any]]:
    return import_module(f"{kind.package}.report").Report
