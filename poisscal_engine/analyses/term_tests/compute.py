"""Type III tests of the model's terms.

A term's hypothesis is stated in log rates, not in coefficients: its contrasts are zero, with other factors averaged
equally and other numbers at their means. So no order of terms, reference level, unit or centring changes it.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from poisscal_engine.analyses.common.margins import Margins, Setting
from poisscal_engine.core.arrays import Array
from poisscal_engine.core.notices import Notice
from poisscal_engine.core.phrases import listed, quoted
from poisscal_engine.core.progress import Progress
from poisscal_engine.design.terms import term_label
from poisscal_engine.design.variables import Categorical, Spline, Variable
from poisscal_engine.model import Fit
from poisscal_engine.model.hypotheses import constrained_refit, independent_contrasts
from poisscal_engine.model.standardised import partners
from poisscal_engine.options.model import Term


@dataclass(frozen=True, eq=False)
class TermTests:
    """`table` has term, df, chi_square, f, denominator_df and p; and score_chi_square and score_p if asked for."""

    table: pd.DataFrame
    averaged: tuple[str, ...]  # the factors in interactions
    held: dict[str, float]  # the means of the numbers in interactions
    notices: tuple[Notice, ...]

    def to_json(self) -> dict[str, Any]:
        return {"terms": self.table.to_dict("records"), "averaged": list(self.averaged), "held": self.held}


def term_tests(fit: Fit, score: bool, progress: Progress) -> TermTests:
    margins, terms = Margins(fit.design), fit.design.coding.terms
    rows, untestable, failed = [], [], []
    for term in terms:
        label = term_label(term)
        progress(f"Testing {label}")
        contrasts = hypothesis(fit, margins, term)
        wald = fit.joint_test(contrasts)
        row = {"term": label, "df": wald.df} | vars(wald)
        if np.isnan(wald.p) and fit.spec.cluster not in term:  # the fit's own notice explains that term
            untestable.append(quoted(label))
        if score:
            statistic = np.nan
            if not np.isnan(wald.p) and fit.has_df and not fit.rests_on_one_cluster(contrasts).any():
                if null := constrained_refit(fit, contrasts, progress):
                    statistic = null.score_statistic
                else:
                    failed.append(quoted(label))
            row |= {"score_chi_square": statistic, "score_p": special.chdtrc(wald.df, statistic)}
        rows.append(row)

    notices = []
    if untestable and fit.coefficients["p"].notna().any():
        message = (
            f"There is no test of {listed(untestable)}: too few {fit.spec.cluster_noun}s carry the information for "
            "all its coefficients to be tested together. That does not affect the other terms. To test it, merge "
            "levels."
        )
        notices.append(Notice("term_not_testable", message, "note", "answers"))
    if failed:
        message = (
            f"There is no score test of {listed(failed)}: the fit without its effect gave no valid solution. Use the "
            "Wald test, or a simpler correlation structure."
        )
        notices.append(Notice("score_test_failed", message, about="answers"))
    crossed = [name for name in fit.spec.predictors if partners(fit, name)]
    averaged = tuple(name for name in crossed if name in margins.factors)
    held = {name: margins.held[name] for name in crossed if name not in averaged}
    return TermTests(pd.DataFrame(rows), averaged, held, tuple(notices))


def hypothesis(fit: Fit, margins: Margins, term: Term) -> Array:
    """Independent contrasts that are all zero if the term has no effect.

    An interaction also answers for any lower effect that no other term supplies, as `a:b` does for `b` in `a + a:b`.
    """
    coding = fit.design.coding
    others = [set(other) for other in coding.terms if not set(term) <= set(other)]
    effects = [
        effect
        for size in range(len(term), 0, -1)
        for effect in combinations(term, size)
        if not any(set(effect) <= other for other in others)
    ]
    contrasts = np.vstack(
        [
            margins.combinations({name: Setting.differences(_spanning(coding.variables[name])) for name in effect})
            for effect in effects
        ]
    )
    return contrasts if len(effects) == 1 else independent_contrasts(fit, contrasts)


def _spanning(variable: Variable) -> np.ndarray:
    """Values such that a predictor with the same effect at all of them has no effect."""
    if isinstance(variable, Categorical):
        return np.arange(len(variable.levels))
    return np.array(variable.knots if isinstance(variable, Spline) else (0.0, 1.0))
