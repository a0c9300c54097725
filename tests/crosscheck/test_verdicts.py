import json
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from r_crosscheck import Predictor, Verification, crosscheck

pytestmark = pytest.mark.usefixtures("r_home")


def failing(verification):
    return {comparison.quantity for comparison in verification.comparisons if comparison.agrees is False}


def test_a_right_answer_agrees(problem, claim):
    found = crosscheck(problem, claim)
    assert (found.verdict, found.gaps, found.warnings, found.reference_converged) == ("agrees", (), (), True)
    compared = {comparison.quantity for comparison in found.comparisons}
    assert compared >= {"rows", "clusters", "estimate", "sandwich", "model", "mancl-derouen", "covariance", "scale"}
    assert max(comparison.difference for comparison in found.comparisons) < 1e-9


@pytest.mark.parametrize(
    ("field", "change", "quantity"),
    [
        ("rows", lambda rows: rows - 1, "rows"),
        ("clusters", lambda clusters: clusters + 1, "clusters"),
        ("terms", lambda terms: terms[::-1], "terms"),
        ("terms", lambda terms: terms[:1], "terms"),
        ("estimates", lambda beta: beta * [1, 1 + 1e-5], "estimate"),
        ("estimates", lambda beta: beta * [np.nan, 1], "estimate"),
        ("estimates", lambda beta: beta[:1], "estimate"),
        ("scale", lambda scale: scale * (1 + 1e-5), "scale"),
        ("scale", lambda scale: np.inf, "scale"),
    ],
)
def test_a_wrong_value_differs(problem, claim, field, change, quantity):
    found = crosscheck(problem, replace(claim, **{field: change(getattr(claim, field))}))
    assert (found.verdict, failing(found)) == ("differs", {quantity})


@pytest.mark.parametrize("which", range(3))
@pytest.mark.parametrize(("se", "cell"), [(1 + 1e-5, 0), (0, 0), (-1, 0), (np.inf, 0), (1, 1e-7), (1, np.nan)])
def test_a_wrong_error_or_covariance_differs(problem, claim, which, se, cell):
    errors = list(claim.errors)
    right = errors[which]
    errors[which] = replace(right, se=right.se * [1, se], covariance=right.covariance + np.array([[0, cell], [0, 0]]))
    found = crosscheck(problem, replace(claim, errors=tuple(errors)))
    assert (found.verdict, failing(found)) == ("differs", {"covariance" if se == 1 else right.method})


def test_what_is_not_compared_rules_out_agreement(problem, claim):
    blank = replace(claim.errors[0], se=claim.errors[0].se * [1, np.nan])
    assert crosscheck(problem, replace(claim, errors=(blank,))).verdict == "differs"
    assert crosscheck(replace(problem, se="sandwich"), claim).verdict == "differs"
    assert crosscheck(problem, claim, gaps=("Something.",)).gaps == ("Something.",)
    assert crosscheck(problem, claim, gaps=("Something.",)).verdict == "partly_checked"
    assert crosscheck(problem, replace(claim, rows=1), gaps=("Something.",)).verdict == "differs"


def test_a_missing_correlation_differs(problem, claim):
    for alpha in ([], [np.nan]):
        found = crosscheck(replace(problem, correlation="exchangeable"), replace(claim, correlation=np.array(alpha)))
        assert "correlation" in failing(found)


def test_a_verification_survives_json(problem, claim):
    found = crosscheck(problem, replace(claim, scale=np.nan))
    stored = json.loads(json.dumps(found.to_json(), allow_nan=False))
    assert stored.pop("not_checked") == list(found.not_checked)
    assert msgspec.convert(stored, Verification) == found


def test_the_fingerprint_follows_the_rows(problem):
    assert problem.sha256() == replace(problem, count=problem.count.copy()).sha256()
    assert problem.sha256() != replace(problem, cluster=problem.cluster[::-1]).sha256()


def eventless_level(problem):
    level = Predictor((problem.cluster < 3).astype(np.intp), ("a", "b"), "category")
    return replace(problem, count=problem.count * (problem.cluster >= 3), predictors=(level,))


def correlation_above_one(problem):
    """Ten pairs share a large residual, and single rows have next to none."""
    cluster = np.r_[np.repeat(np.arange(10), 2), np.arange(10, 70)]
    count = np.r_[np.repeat([0.0, 20.0] * 5, 2), np.full(60, 10.0)]
    return replace(problem, count=count, cluster=cluster, predictors=(), terms=(), correlation="exchangeable")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (eventless_level, "no finite estimate"),
        (correlation_above_one, "not positive definite"),
        (lambda problem: replace(problem, correlation="ar1", time=np.zeros(80)), "two rows at the same time"),
        (lambda problem: replace(problem, correlation="fixed", given=(-0.5,)), "do not make a correlation matrix"),
        (lambda problem: replace(problem, count=np.full(80, 3.0)), "fits the counts exactly"),
    ],
)
def test_geepacks_traps_give_no_comparison(problem, claim, spoil, cause):
    found = crosscheck(spoil(problem), claim)
    assert (found.verdict, found.comparisons, found.reference_converged) == ("reference_failed", (), False)
    assert cause in found.message


def test_a_fit_too_big_for_memory_is_not_started(problem, claim):
    rows = np.arange(3000)
    huge = replace(problem, count=rows % 3.0, cluster=rows // 1000, time=rows % 1000.0, predictors=(), terms=())
    found = crosscheck(replace(huge, correlation="m-dependent"), replace(claim, correlation=np.zeros(1)))
    assert found.verdict == "not_run"
    assert "GB of memory" in found.message
