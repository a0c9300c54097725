"""What reports print about the fit itself, beyond the numbers that geepack returns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array
from poisscal_engine.design.variables import Categorical, Numeric, Spline
from poisscal_engine.model import Fit
from poisscal_engine.model.main_contrasts import MainContrast, main_contrasts
from poisscal_engine.model.standardised import partners
from poisscal_engine.verification.subject import Subject
from r_crosscheck import Check, Claim, wald_claims
from r_crosscheck.compare import MODEL_TABLE


def fit_checks(fit: Fit, geepack_fit: Fit | None = None) -> Iterator[Check]:
    """`geepack_fit` is the fit that is shown beside one by another convention."""
    table = fit.coefficients.iloc[: len(fit.beta)]
    labels = table["label"].tolist()
    claims = wald_claims(table.drop(columns=["estimate", "se"]), labels) | _ratios(table, labels)
    claims["effective"] = Claim(fit.inference.effective_clusters, items=labels)
    yield Check(f"{fit.design.measure.title} ratios", __file__, "check_ratios", {}, claims)

    if contrasts := main_contrasts(fit.design):
        weights, labels = np.array([one.weights for one in contrasts]), [one.label for one in contrasts]
        table = fit.contrasts(weights)
        claims = _ratios(table, labels) | {"p": Claim(table["p"], "p", items=labels)}
        differences = np.array([one.kind == "difference" for one in contrasts])
        if differences.sum() > 1:
            claims["joint_p"] = Claim(fit.joint_test(weights[differences]).p, "p")
        arguments: dict[str, Any] = {**_cells(fit, contrasts), "differences": differences}
        yield Check("The finding", __file__, "check_finding", arguments, claims)

    sizes = np.bincount(fit.design.clusters.codes)
    claims = {"events": Claim(fit.design.count.sum())}
    if fit.spec.cluster:
        claims["sizes"] = Claim([sizes.min(), sizes.max()], "count", items=("smallest cluster", "largest cluster"))
    if fit.risks_above_one is not None:
        claims["risks_above_one"] = Claim(fit.risks_above_one, "count")
    if fit.spec.convention == "sas":
        claims["genmod_scale"] = Claim(np.sqrt(fit.scale))
    numbers = _described(fit)
    claims["described"] = Claim([_description(fit.design.values[name]) for name in numbers], "value", "spread", numbers)
    arguments = {"numbers": [*map(Subject(fit).name, numbers)]}
    yield Check(MODEL_TABLE, __file__, "check_totals", arguments, claims, source="base R")

    if geepack_fit:
        table = geepack_fit.coefficients.iloc[: len(geepack_fit.beta)]
        claims = {
            "estimate": Claim(table["estimate"], scale="unit", items=table["label"].tolist()),
            "se": Claim(table["se_sandwich"], items=table["label"].tolist()),
            "scale": Claim(geepack_fit.scale),
            "alpha": Claim(geepack_fit.correlation_parameters, "statistic"),
        }
        arguments = {"problem": Subject.problem(geepack_fit)}
        yield Check("Beside geepack", __file__, "check_convention", arguments, claims, "base R", takes_fit=False)


def _cells(fit: Fit, contrasts: tuple[MainContrast, ...]) -> dict[str, Any]:
    """The rows whose log rates the finding compares, each with its sign and the number of its contrast."""
    subject = Subject(fit)
    numbers, signs, cells = zip(*((i, *cell) for i, one in enumerate(contrasts) for cell in one.cells), strict=True)
    table = pd.DataFrame(index=range(len(cells)))
    for name, variable in fit.design.coding.variables.items():
        values = [cell.get(name, 0) for cell in cells]
        table[name] = [variable.levels[int(code)] for code in values] if isinstance(variable, Categorical) else values
    return {"cells": subject.rows(table), "signs": signs, "numbers": numbers}


def _described(fit: Fit) -> list[str]:
    """The numeric predictors whose mean, quartiles or range a sentence may give."""
    return [
        name
        for name, variable in fit.design.coding.variables.items()
        if isinstance(variable, Spline) or (isinstance(variable, Numeric) and partners(fit, name))
    ]


def _description(values: Array) -> list[float]:
    return [values.mean(), *np.quantile(values, (0, 0.25, 0.75, 1), method="inverted_cdf")]


def _ratios(table: pd.DataFrame, labels: list[str]) -> dict[str, Claim]:
    names = {"ratio": "estimate", "ratio_low": "ci_low", "ratio_high": "ci_high"}
    with np.errstate(over="ignore"):
        return {name: Claim(np.exp(table[log].to_numpy()), "ratio", items=labels) for name, log in names.items()}
