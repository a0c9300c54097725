"""Hundreds of clusters as a predictor, whose p × p matrices are never written out to fit."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose

import poisscal_engine as pc
from poisscal_engine.core import limits
from poisscal_engine.gee.kernels import stored_columns
from poisscal_engine.gee.kernels.low_rank import Arrowhead
from poisscal_engine.gee.matrices import invert, is_positive, positive_eigenvalues

MODEL = {"count": "y", "cluster": "id", "time": "visit", "exposure": "weeks", "categorical": ["id", "visit"]}


def panel(clusters, visits=10):
    rng = np.random.default_rng(3)
    cluster, visit = np.divmod(np.arange(clusters * visits), visits)
    table = pd.DataFrame({"id": cluster, "visit": visit, "x": rng.normal(size=len(visit))})
    table["weeks"], table["year"] = rng.uniform(2, 4, len(table)), 2010 + rng.integers(0, 9, len(table))
    table["y"] = rng.poisson(table.weeks * np.exp(0.5 + 0.2 * table.x + rng.normal(0, 0.4, clusters)[cluster]))
    return table[(rng.random(len(table)) < 0.8) | (visit < 2)].reset_index(drop=True)


def conditional_fit(table, x):
    """Given each cluster's total, its counts are multinomial. The estimates, and Mancl and DeRouen's errors."""
    beta, ids = np.zeros(x.shape[1]), table.id.to_numpy()
    for _ in range(12):
        share = table.weeks.to_numpy() * np.exp(x @ beta)
        share /= np.bincount(ids, share)[ids]
        mean = share * np.bincount(ids, table.y)[ids]
        centred = x - pd.DataFrame(x * share[:, None]).groupby(ids).transform("sum").to_numpy()
        parts = [(centred[ids == one], mean[ids == one], table.y[ids == one].to_numpy()) for one in np.unique(ids)]
        scores = np.array([z.T @ (y - m) for z, m, y in parts])
        informations = np.array([z.T * m @ z for z, m, _ in parts])
        beta = beta + np.linalg.solve(informations.sum(axis=0), scores.sum(axis=0))
    deletions = np.linalg.solve(informations.sum(axis=0) - informations, scores[..., None])[..., 0]
    return beta, np.linalg.norm(deletions, axis=0)


def test_units_and_periods_against_the_conditional_likelihood():
    table = panel(600)
    fit = pc.fit(table, **MODEL, terms="x + year + visit + id")
    assert isinstance(fit.state.panel.gram, Arrowhead)
    x = np.column_stack([table.x, table.year - 2014, pd.get_dummies(table.visit).to_numpy(float)[:, 1:]])
    beta, errors = conditional_fit(table, x)
    assert_allclose(fit.coefficients.estimate[1:12], beta, rtol=1e-8)
    assert_allclose(fit.coefficients.se[1:12], errors, rtol=1e-8)
    assert fit.coefficients.se[12:].isna().all()


def test_every_answer_is_as_with_the_matrices_written_out(monkeypatch):
    def tables():
        fit = pc.fit(panel(270, 4), **MODEL | {"categorical": ["id"]}, terms="x + year + id")
        found = [fit.coefficients, *fit.answers(score_tests=True, predict=True).tables().values()]
        return isinstance(fit.state.panel.gram, Arrowhead), [*found, fit.calibrate().groups]

    short, found = tables()
    monkeypatch.setattr(stored_columns, "_WIDE", 10_000)
    also, expected = tables()
    assert (short, also) == (True, False)
    for one, other in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(one, other, rtol=1e-6, atol=1e-9)


def test_a_predictor_that_is_constant_in_each_cluster_is_named():
    with pytest.raises(pc.ModelError, match="only what varies within clusters"):
        pc.fit(panel(520, 3).assign(arm=lambda own: own.id % 2), **MODEL, terms="arm + visit + id")


def test_columns_that_must_all_be_stored_count_towards_the_limit(monkeypatch):
    table = panel(260, 4).assign(z=lambda own: own.id % 7 + 1e-4 * own.x)
    monkeypatch.setattr(limits, "DESIGN_CELLS", 100 * len(table))
    assert pc.fit(table, **MODEL, terms="x + visit + id").coefficients.se[1] > 0
    with pytest.raises(pc.LimitError, match="hardly varies within clusters"):
        pc.fit(table, **MODEL, terms="z + visit + id")


def test_too_many_clusters_are_refused():
    with pytest.raises(pc.LimitError, match="the limit is 3,000"):
        pc.fit(panel(limits.CLUSTER_EFFECTS + 1, 2), **MODEL, terms="visit + id")


@pytest.mark.parametrize("shift", [0, 3, 12])
def test_an_arrowhead_acts_as_its_matrix(shift):
    rng = np.random.default_rng(1)
    common, border = np.array([0, 4, 5]), rng.normal(size=(3, 9))
    border[:, common] += border[:, common].T
    spine, matrix = rng.normal(size=9) + shift, np.zeros((9, 9))
    matrix[:, common], matrix[common] = border.T, border
    matrix += np.diag(spine)
    arrow, values = Arrowhead(spine, common, border), np.linalg.eigvalsh(matrix)
    assert (positive_eigenvalues(arrow), is_positive(arrow)) == (np.sum(values > 0), values.min() > 0)
    assert_allclose(np.asarray(arrow @ (arrow - arrow / 3).T), matrix @ matrix * 2 / 3, atol=1e-12)
    assert_allclose(border @ arrow, border @ matrix, atol=1e-12)
    if values.min() > 0:
        assert_allclose(invert(arrow).diagonal(), np.linalg.inv(matrix).diagonal())


def test_r_agrees_and_geepack_takes_a_sample_of_the_clusters(r_home):
    found = pc.verify(pc.fit(panel(260, 4), **MODEL, terms="x + visit + id"), sample_clusters=40)
    assert (found.verdict, found.reference_converged) == ("partly_checked", True)
    assert all(one.agrees is not False for one in found.comparisons)


def test_r_is_not_given_more_than_fits_in_memory(monkeypatch):
    fit = pc.fit(panel(260, 4), **MODEL, terms="x + visit + id")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e6))
    found = pc.verify(fit)
    assert found.verdict == "not_run" and "R would need about" in found.message
