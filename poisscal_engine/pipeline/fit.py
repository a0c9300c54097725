"""The fit that users hold: the model's statistics, and the calls that run analyses on them."""

from dataclasses import replace
from typing import Any

import pandas as pd

from poisscal_engine import model
from poisscal_engine.analyses import ANALYSES
from poisscal_engine.analyses.answer_options import AnswerOptions, CalibrationOptions
from poisscal_engine.analyses.answers import Answers
from poisscal_engine.analyses.calibration.checking import Calibration
from poisscal_engine.analyses.kind import Part
from poisscal_engine.analyses.procedure import Study, procedure_of
from poisscal_engine.analyses.specification import AnalysisSpec
from poisscal_engine.core.progress import Progress, silent
from poisscal_engine.options.model import ModelSpec


class Fit(model.Fit):
    """A fitted Poisson GEE."""

    def answers(self, *, new_table: pd.DataFrame | None = None, **options: Any) -> Answers:
        """Takes the fields of `AnswerOptions`. `new_table` is predicted if it is given."""
        spec = AnalysisSpec(model=self.spec, answers=AnswerOptions.of(**options).checked_for_strays())
        return Answers(self._study(spec, "answers", new_table))

    def calibrate(self, *, new_table: pd.DataFrame | None = None, **options: Any) -> Calibration:
        """Takes the fields of `CalibrationOptions`. Given `new_table`, the predictions for it are checked."""
        spec = AnalysisSpec(model=self.spec, calibration=CalibrationOptions.of(**options).with_implied())
        study = self._study(spec, "calibration", new_table)
        return replace(study.calibration, study=study)

    def _study(self, spec: AnalysisSpec, part: Part, new_table: pd.DataFrame | None) -> Study:
        """A study in which the analyses of one part are done, with those that they need."""
        wanted = {kind.key for kind in ANALYSES if kind.part == part}
        for kind in reversed(ANALYSES):
            wanted.update(kind.needs if kind.key in wanted else ())
        kinds = sorted((kind for kind in ANALYSES if kind.key in wanted), key=lambda kind: kind.stage)
        study = Study(spec=spec, table=self.table, fit=self, new_table=new_table, whole=False)
        for kind in kinds:
            procedure_of(kind)(kind, study).before_fit()
        return study.run(kinds)


def fit_model(table: pd.DataFrame, spec: ModelSpec, progress: Progress = silent) -> Fit:
    """A converged fit about which no question is left open; anything else raises a `PoisscalError`."""
    fit = object.__new__(Fit)
    vars(fit).update(vars(model.fit_model(table, spec, progress)))  # with what its checks have already computed
    return fit
