"""What an analysis's check is given, to put its own terms into R's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array
from poisscal_engine.data.factors import labelled
from poisscal_engine.design.calendar import is_date, predictor_numbers
from poisscal_engine.design.variables import Categorical
from poisscal_engine.model import Fit
from poisscal_engine.verification.built_terms import clock_and_start, recipe_of
from poisscal_engine.verification.translation import levels_of, problem_of, times_of
from r_crosscheck.reference import request


@dataclass(frozen=True, eq=False)
class Subject:
    """The analysis under verification. In R, rows follow `fit.design.rows` and clusters `fit.design.clusters`."""

    fitted: Fit | None  # None for supplied predictions

    @property
    def fit(self) -> Fit:
        """The fit, for the checks that cannot run without one."""
        assert self.fitted is not None
        return self.fitted

    def name(self, predictor: str) -> str:
        """A predictor's column in R's `fit$rows`: x0, x1, …"""
        return f"x{self.fit.spec.predictors.index(predictor)}"

    def codes(self, predictor: str, labels: Iterable[str]) -> Array:
        """R's codes of a category's levels: 0 is the reference, and is the level "_0". NaN if the fit lacks it."""
        variable = self.fit.design.coding.variables[predictor]
        assert isinstance(variable, Categorical)
        known = {level: code for code, level in enumerate(levels_of(self.fit, variable))}
        return np.array([known.get(label, np.nan) for label in labels], dtype=float)

    def rows(self, table: pd.DataFrame, **more: Array) -> dict[str, Any]:
        """Any table's predictors, and `more` columns, for R's `as_rows`, whose result `design_at` takes.

        R builds any terms of an intervention or a season from the time, unless the table is just predictors' values.
        """
        columns, categories, built = dict(more), [], {}
        timeline = self.fit.design.timeline if set(table.columns) != set(self.fit.spec.predictors) else None
        columns |= clock_and_start(timeline, table) if timeline else {}
        for predictor, variable in self.fit.design.coding.variables.items():
            if timeline and (recipe := recipe_of(self.fit, predictor)):
                built[self.name(predictor)] = recipe
            elif isinstance(variable, Categorical):
                found = labelled(table, predictor)
                columns[self.name(predictor)] = np.append(self.codes(predictor, found.labels), np.nan)[found.codes]
                categories.append(self.name(predictor))
            else:
                origin = variable.origin if is_date(table[predictor]) else None  # or the values are already years
                columns[self.name(predictor)] = predictor_numbers(table, predictor, origin)
        return {"columns": columns or {"row": np.arange(len(table))}, "categories": categories, "built": built}

    def times(self) -> Array:
        """Each used row's time, for `refit(fit, time = …)`. R's rows have it only if the model needs it."""
        return times_of(self.fit)

    @staticmethod
    def problem(other: Fit) -> dict[str, Any]:
        """The rows and model of another fit, such as one with other columns, for R's `fit_problem`."""
        return request(problem_of(other))
