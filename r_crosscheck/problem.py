"""What R is given, and the numbers that its answer is held against."""

import hashlib
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Codes = NDArray[np.intp]

_PLAIN = ("correlation", "lags", "given", "kappa_by", "convention", "se", "df", "level", "dropout", "newey_west_lags")
"""The fields of `Problem` that R's `gee_model` takes as they are."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """Numbers as they are, or the codes of a category's levels, 0 being the reference.

    `labels` names each column that the predictor can give: one per level, one per spline basis function, or just one.
    They never reach R.
    """

    values: Array | Codes
    labels: tuple[str, ...]
    kind: Literal["number", "category", "spline"] = "number"
    built: dict[str, Any] | None = None  # the arguments of R's `built_term`; R is then not given the values

    def in_formula(self, name: str) -> str:
        """How an R formula refers to this predictor when its column is called `name`."""
        return f"ns({name}, df = {len(self.labels)})" if self.kind == "spline" else name


@dataclass(frozen=True, eq=False)
class Problem:
    """The analysed rows, in any order, and the model. Each term lists positions in `predictors`.

    `time` is any number that orders the visits; only "ar1-elapsed" uses its size. With `given`, R holds the
    correlation parameters at those values instead of estimating them.
    """

    count: Array
    cluster: Codes
    time: Array | None = None
    exposure: Array | None = None
    weights: Array | None = None
    predictors: tuple[Predictor, ...] = ()
    terms: tuple[tuple[int, ...], ...] = ()
    correlation: str = "exchangeable"
    lags: int = 1
    given: tuple[float, ...] | None = None
    kappa: float | None = 0.0  # of the variance μ + κμ²; None has R estimate it
    kappa_by: str = "auto"
    convention: str = "geepack"
    se: str = "auto"
    df: str = "auto"
    level: float = 0.95
    dropout: bool = False  # whether R is to estimate dropout weights, and use them
    cluster_order: Codes | None = None  # where each cluster is to stand in R's results, if not by its code
    clock: Array | None = None  # the time, in days for dates, if terms are built from it or errors are for a series
    start: Array | None = None  # when each row's unit got the intervention; infinite if never
    newey_west_lags: int | None = None

    @property
    def estimates_correlation(self) -> bool:
        """Whether R has correlation parameters to estimate."""
        return self.given is None and self.correlation != "independence"

    @property
    def names(self) -> list[str]:
        """The generated names by which R knows the predictors: x0, x1, …"""
        return [f"x{index}" for index in range(len(self.predictors))]

    def model(self) -> dict[str, Any]:
        """The arguments of R's `gee_model`."""
        kappa = np.nan if self.kappa is None else self.kappa
        return {"formula": self.formula(self.names), "kappa": kappa} | {name: getattr(self, name) for name in _PLAIN}

    def formula(self, names: list[str]) -> str:
        """The mean model in R's notation, with the predictors' columns called `names`."""
        terms = [":".join(self.predictors[index].in_formula(names[index]) for index in term) for term in self.terms]
        return "~ " + (" + ".join(terms) or "1")

    def columns(self) -> dict[str, Array | Codes]:
        """The rows as R receives them, under generated names."""
        roles = {
            "count": self.count,
            "cluster": self.cluster,
            "time": self.time,
            "exposure": self.exposure,
            "weight": self.weights,
            "clock": self.clock,
            "start": self.start,
        }
        present = {name: values for name, values in roles.items() if values is not None}
        return present | {f"x{index}": own.values for index, own in enumerate(self.predictors) if not own.built}

    def sha256(self) -> str:
        """A fingerprint of the rows: each column's name, then its values as little-endian doubles."""
        digest = hashlib.sha256()
        for name, values in self.columns().items():
            digest.update(name.encode())
            digest.update(np.ascontiguousarray(values, dtype="<f8").data)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Errors:
    """One method's standard errors as they are reported, and its covariance matrix. NaN is undefined."""

    method: str
    se: Array
    covariance: Array


@dataclass(frozen=True, eq=False)
class Solution:
    """A fit's numbers, from either side."""

    rows: int
    clusters: int
    terms: tuple[str, ...]
    estimates: Array
    errors: tuple[Errors, ...]
    scale: float
    correlation: Array
    correlation_names: tuple[str, ...] = ()
    kappa: float = 0.0
    method: str = ""  # the kind of error that intervals use
