"""Every answer for one fit."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from poisscal_engine.answers.options import AnswerOptions
from poisscal_engine.answers.term_tests import TermTests, term_tests
from poisscal_engine.model import Fit
from poisscal_engine.notices import Notice
from poisscal_engine.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class Answers:
    options: AnswerOptions
    tests: TermTests | None

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.tests.notices if self.tests else ()

    def to_json(self) -> dict[str, Any]:
        return {"tests": self.tests and self.tests.to_json()}


def answer(
    fit: Fit, options: AnswerOptions, progress: Progress = silent, new_table: pd.DataFrame | None = None
) -> Answers:
    return Answers(options, term_tests(fit, options.score_tests, progress) if fit.spec.terms else None)
