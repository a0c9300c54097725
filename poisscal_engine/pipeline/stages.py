"""The one pipeline that the app, the commands and the Python API all call."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, cast

import msgspec
import pandas as pd

from poisscal_engine import model
from poisscal_engine.analyses.answers import Answers
from poisscal_engine.analyses.procedure import Study, procedure_of
from poisscal_engine.analyses.specification import AnalysisSpec, Spec
from poisscal_engine.core.errors import FitError
from poisscal_engine.core.progress import Progress, silent
from poisscal_engine.options.model import ModelSpec
from poisscal_engine.pipeline.fit import Fit, fit_model

if TYPE_CHECKING:
    from poisscal_engine.data import Prepared, Source
    from poisscal_engine.verification import Verification
    from r_crosscheck.locate import Place

Tables = Mapping[str, pd.DataFrame]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Outcome(Study):
    """What any specification gives. For supplied predictions there is no fit."""

    geepack_fit: model.Fit | None = None  # the same model by geepack's estimators, where another convention was chosen
    verification: "Verification | None" = None
    files: "tuple[Sequence[Source], Prepared] | None" = None

    def from_files(self, sources: "Sequence[Source]", prepared: "Prepared") -> Self:
        """A copy that knows the files behind its tables, the main one first, so that verification starts from them."""
        return replace(self, files=(sources, prepared))

    def verified(
        self, progress: Progress = silent, *, sample_clusters: int | None = None, r_home: "Place" = None
    ) -> Self:
        """A copy with R's verdict on any fit, and on every analysis."""
        from poisscal_engine.verification import DataFiles, verify

        found = verify(
            self.fit,
            analyses=self.found,
            geepack_fit=self.geepack_fit,
            files=DataFiles(*self.files) if self.files else None,
            sample_clusters=sample_clusters,
            r_home=r_home,
            progress=progress,
        )
        return replace(self, verification=found)

    def to_json(self) -> dict[str, Any]:
        """Every result as plain values. NaN stands for what is undefined; `encode_json` writes it as null."""
        results = {**self.fit.to_json(), "answers": None, "calibration": None} if self.fit else {}
        for own in sorted(self.done, key=lambda own: own.kind.json_under == "calibration"):
            if not (under := own.kind.json_under):
                results |= own.to_json()
            elif under == "answers" or results[under]:
                results[under] = (results[under] or {}) | own.to_json()
        if self.fit or self.verification:
            results["verification"] = self.verification.to_json() if self.verification else {"verdict": "not_run"}
        return results | {"notices": [notice.to_json() for notice in self.notices]}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Analysis(Outcome):
    """A fit and what follows from it."""

    spec: AnalysisSpec
    fit: Fit

    @property
    def answers(self) -> Answers | None:
        """The results that `fit.answers()` would give; None until their stage has run."""
        return Answers(self) if self.done else None


def analyse(
    table: pd.DataFrame,
    spec: AnalysisSpec,
    progress: Progress = silent,
    *,
    tables: Tables | None = None,
    previous: Analysis | None = None,
) -> Analysis:
    """Fit, and run every analysis. A question or a refusal of the fit is raised; an analysis that fails is a notice."""
    return cast(Analysis, last(stages(table, spec, progress, tables=tables, previous=previous)))


def stages(
    table: pd.DataFrame,
    spec: Spec,
    progress: Progress = silent,
    *,
    tables: Tables | None = None,
    previous: Analysis | None = None,
) -> Iterator[Outcome]:
    """The outcome after any fit, and after each stage of the analyses. The last has nothing `pending`.

    The fit of `previous` is reused if it is of the same model to the very same table; its verdict never is.
    """
    outcome = Outcome(spec=spec, table=table, tables=tables or {})
    for kind in spec.KINDS:
        procedure_of(kind)(kind, outcome).before_fit()
    if isinstance(spec, AnalysisSpec):
        if previous and previous.table is table and previous.spec.model == spec.model:
            fit, by_geepack = previous.fit, previous.geepack_fit
        else:
            fit, by_geepack = fit_model(table, spec.model, progress), _by_geepack(table, spec.model, progress)
        outcome = Analysis(spec=spec, table=table, tables=outcome.tables, fit=fit, geepack_fit=by_geepack)
        yield outcome
    for stage in sorted({kind.stage for kind in spec.KINDS}):
        outcome = outcome.run([kind for kind in spec.KINDS if kind.stage == stage], progress)
        yield outcome


def last(outcomes: Iterator[Outcome]) -> Outcome:
    """Run all the `stages`."""
    return deque(outcomes, maxlen=1)[0]


def _by_geepack(table: pd.DataFrame, spec: ModelSpec, progress: Progress) -> model.Fit | None:
    if spec.convention == "geepack":
        return None
    try:
        return model.refit_model(table, msgspec.structs.replace(spec, convention="geepack"), progress)
    except FitError:
        return None
