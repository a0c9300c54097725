"""A problem as a request to R, R's reply as a solution, and where each of its numbers came from."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from r_crosscheck.problem import Errors, Problem, Solution

_COLUMN = re.compile(r"x(?P<predictor>\d+)(?:_(?P<level>\d+)|, df = \d+\)(?P<curve>\d+))?")


def request(problem: Problem) -> dict[str, Any]:
    """What R's `fit_problem` takes. Numbers and generated names only: no text of the user's is in it."""
    columns = problem.columns()
    if problem.cluster_order is not None:
        columns["cluster"] = problem.cluster_order[problem.cluster]
    predictors = dict(zip(problem.names, problem.predictors, strict=True))
    categories = [name for name, own in predictors.items() if own.kind == "category"]
    built = {name: own.built for name, own in predictors.items() if own.built}
    return {"rows": {"columns": columns, "categories": categories, "built": built}, "model": problem.model()}


def solution(problem: Problem, fitted: dict[str, Any]) -> Solution:
    """R's fit, with its coefficients named as the problem labels them."""
    return Solution(
        rows=int(fitted["rows"][0]),
        clusters=int(fitted["clusters"][0]),
        terms=tuple(_labelled(problem, name) for name in fitted["terms"]),
        estimates=fitted["estimates"],
        errors=tuple(Errors(method, own["se"], own["covariance"]) for method, own in fitted["errors"].items()),
        scale=float(fitted["scale"][0]),
        correlation=fitted["alpha"],
        kappa=float(fitted["kappa"][0]),
        method=fitted["method"][0],
    )


def sources(problem: Problem, fitted: dict[str, Any]) -> Mapping[str, str]:
    """For each quantity of the fit: geepack, geepack rescaled and how, or base R."""
    geepack, clusters = fitted["geepack"], int(fitted["clusters"][0])
    found: dict[str, str] = defaultdict(lambda: "base R, from geepack's fit" if geepack else "base R")
    found["terms"] = "base R's model.matrix"
    estimator = "maximum likelihood" if fitted["by_likelihood"][0] else "moments"
    found["kappa"] = "as given" if problem.kappa else f"base R, by {estimator}; geepack has no estimate of it"
    if problem.given is not None:
        found["correlation"] = "as given"
    if not geepack:
        return found
    held = ["κ"] * bool(problem.kappa is None and fitted["kappa"][0])
    if problem.estimates_correlation:
        if geepack["alpha"][0]:
            found["correlation"] = "geepack's geese.fit"
        elif geepack["corstr"] == ["fixed"]:
            found["correlation"] = "base R; geepack has no such estimator"
            held.append("α")
        else:
            found["correlation"] = "base R, which finds no correlation to estimate; geepack fitted independence"
    called = "geepack's geese.fit" + (f" at base R's {' and '.join(held)}" if held else "")
    called += ", with weights 1/(1 + κμ)" if fitted["kappa"][0] else ""
    found |= dict.fromkeys(("rows", "clusters", "estimate", "sandwich", "model", "scale"), called)
    if problem.convention == "sas":
        rows = int(fitted["rows"][0])
        factor = f"N/(N − p) = {rows:,}/{rows - len(fitted['terms']):,}"
        found |= {"scale": f"{called}, × {factor}", "model": f"{called}, variance × {factor}"}
    elif problem.convention == "stata":
        found["scale"] = "fixed at 1, as Stata prints it"
        found["model"] = f"{called}, variance ÷ its scale"
        found["sandwich"] = f"{called}, variance × K/(K − 1) = {clusters:,}/{clusters - 1:,}"
    elif fitted["by_likelihood"][0]:
        found |= {"scale": "fixed at 1, as in the likelihood", "model": f"{called}, variance ÷ its scale"}
    elif fitted["kappa"][0]:
        found |= {"scale": f"{called}, × their mean", "model": f"{called}, variance × their mean"}
    if "mancl-derouen" in geepack["errors"]:
        left, whole = map(int, geepack["jackknife"])
        found["mancl-derouen"] = f"geepack's jackknife (vbeta.ajs), variance × K/(K − p − q − 1) = {whole:,}/{left:,}"
    return found


def _labelled(problem: Problem, name: str) -> str:
    """'x0_1:ns(x2, df = 3)2' is level 1 of predictor 0 times the second curve of predictor 2."""
    parts = [
        problem.predictors[int(part["predictor"])].labels[int(part["level"] or int(part["curve"] or 1) - 1)]
        for part in _COLUMN.finditer(name)
    ]
    return ":".join(parts) if parts else name
