"""From a problem, the engine's answer and any further checks to a verdict."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import psutil

from r_crosscheck.calling import call_r
from r_crosscheck.claims import Check
from r_crosscheck.compare import compare_check, compare_fit
from r_crosscheck.cost import base_r_memory, base_r_seconds, cost_of, time_limit_for
from r_crosscheck.locate import Place, find_r
from r_crosscheck.problem import Problem, Solution
from r_crosscheck.reference import request, solution, sources
from r_crosscheck.session import SESSION, Installation, RFailure, RUnavailable
from r_crosscheck.tolerances import TOLERANCES
from r_crosscheck.verdict import Comparison, Line, Verdict, Verification


def warm_up(r_home: Place = None) -> None:
    """Start R, if there is one, without waiting for it."""
    if home := find_r(r_home):
        SESSION.warm_up(home)


def crosscheck(
    problem: Problem | None,
    claim: Solution | None,
    checks: Sequence[Check] = (),
    *,
    with_geepack: bool = True,
    gaps: tuple[str, ...] = (),
    r_home: Place = None,
    time_limit: float | None = None,
    waiting: Callable[[str], None] = lambda _message: None,
) -> Verification:
    """Have R solve the problem and run the checks, and compare. Whatever happens to R is a verdict, not an exception.

    With no problem there is no fit. `gaps` says what the caller knows to be unchecked; any gap rules out "agrees".
    `waiting` is called while R works, and may raise to cancel. The time limit follows the work unless one is given.
    """
    record: dict[str, Any] = {"data_sha256": problem.sha256()} if problem else {}

    def started(installation: Installation) -> None:
        record.update(bridge=installation.bridge, versions=installation.versions)

    arguments = {
        "problem": problem and request(problem),
        "with_geepack": with_geepack,
        "checks": [
            {"scripts": one.code, "name": one.function, "takes_fit": one.takes_fit, "arguments": one.arguments}
            for one in checks
        ],
    }
    try:
        limit = time_limit or _affordable_time(problem, claim, checks, with_geepack)
        doing = "Fitting the model in R" if problem else "Recomputing the results in R"
        answer = call_r(
            "run_checks", arguments, r_home=r_home, time_limit=limit, doing=doing, waiting=waiting, started=started
        )
    except RFailure as failure:
        verdict: Verdict = "not_run" if isinstance(failure, RUnavailable) else "reference_failed"
        return Verification(verdict=verdict, message=str(failure), **record)

    record["warnings"] = answer.warnings
    if answer.error:
        message = (
            f"R has no valid fit to compare with: {answer.error}. Try a simpler working correlation or fewer terms; "
            "until then, treat the results as unverified."
        )
        return Verification(verdict="reference_failed", message=message, reference_converged=False, **record)

    found, fitted = Verification(verdict="agrees", **record).adding(gaps=gaps), answer.value["fit"]
    if problem and claim:
        found = _with_fit(found, problem, claim, fitted, with_geepack)
    for check, result in zip(checks, answer.value["checks"], strict=True):
        if "error" in result:
            found = found.adding(gaps=[f"{check.title}: not checked, because R stopped ({result['error'][0]})."])
            continue
        source = "base R, from geepack's fit" if check.takes_fit and fitted["geepack"] else "base R"
        line, comparisons = compare_check(check, result["value"] or {}, check.source or source)
        found = found.adding([line], comparisons, check.gaps, check.shared)
    return found


def _with_fit(
    found: Verification, problem: Problem, claim: Solution, fitted: dict[str, Any], with_geepack: bool
) -> Verification:
    comparisons = tuple(compare_fit(claim, solution(problem, fitted), fitted["gap"][0], sources(problem, fitted)))
    gaps = [*_uncompared(comparisons)]
    if fitted["failure"]:
        gaps.append(f"geepack gave no fit ({fitted['failure'][0]}), so base R alone checked the results.")
    lines = [
        Line.of(title, [one for one in comparisons if one.table == title])
        for title in dict.fromkeys(one.table for one in comparisons)
    ]
    return found.adding(lines, comparisons, gaps, reference_converged=not fitted["failure"] if with_geepack else None)


def _affordable_time(
    problem: Problem | None, claim: Solution | None, checks: Sequence[Check], with_geepack: bool
) -> float:
    """The time to allow R, having checked that it will not exhaust the machine's memory."""
    seconds = sum(
        0.2 + check.seconds + 1e-5 * sum(np.size(c.values) for c in check.claims.values()) for check in checks
    )
    if problem and claim:
        seconds += base_r_seconds(len(problem.count), len(claim.terms)) * (1 + 3 * len(checks))
        free = psutil.virtual_memory().available
        if (memory := base_r_memory(len(problem.count), len(claim.terms))) > free:
            raise RUnavailable(
                f"R would need about {memory / 1e9:,.1f} GB of memory for {len(problem.count):,} rows by "
                f"{len(claim.terms):,} coefficients, and {free / 1e9:,.1f} GB is free. Verify the same model on "
                "fewer rows, by a filter, or on a larger machine."
            )
        if with_geepack:
            cost = cost_of(problem, claim)
            if cost.memory > free:
                raise RUnavailable(
                    f"geepack would need about {cost.memory / 1e9:,.1f} GB of memory for this fit, and "
                    f"{free / 1e9:,.1f} GB is free. Verify on a sample of clusters, or with a simpler correlation."
                )
            seconds += cost.seconds
    return time_limit_for(seconds)


def _uncompared(comparisons: tuple[Comparison, ...]) -> Iterator[str]:
    for quantity, tolerance in TOLERANCES.items():
        own = [comparison for comparison in comparisons if comparison.quantity == quantity]
        if left := sum(comparison.agrees is None for comparison in own):
            yield (
                f"{tolerance.title}: {left:,} of {len(own):,} could not be compared, being zero but for rounding on "
                "both sides. That happens where one cluster all but determines a coefficient."
            )
