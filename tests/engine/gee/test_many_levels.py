"""Factors with many levels, whose zeros are not stored."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import poisscal_engine as pc
from poisscal_engine.gee import covariance
from poisscal_engine.gee.effective_clusters import effective_clusters
from poisscal_engine.gee.kernels import block_layout, condensed, stored_columns
from poisscal_engine.gee.kernels.levels import Levels
from poisscal_engine.model import build_panel
from tests.engine.gee.dense import dense_fit
from tests.engine.gee.test_against_dense import assert_same

ROLES = {"count": "y", "cluster": "id", "time": "visit", "exposure": "weeks"}
TERMS = ["site + x", "x + doctor", "site + doctor + x", "site*x", "site*late"]


@pytest.fixture(autouse=True, params=["short clusters", "as if long", "levels", "levels beside slots", "as if wide"])
def small_data_in_slots(request, monkeypatch):
    if request.param == "as if wide":
        monkeypatch.setattr(stored_columns, "_WIDE", 0)
    if request.param == "as if long":
        monkeypatch.setattr(covariance, "_LONG", 0)
    monkeypatch.setattr(build_panel, "_SPARED_CELLS", 0)
    monkeypatch.setattr(block_layout, "_SLOT_COST", 3)  # `doctor` is whole in long clusters, and in slots in short
    if request.param.startswith("levels"):
        monkeypatch.setattr(block_layout, "_LEVELS_COST", 0)
    if request.param == "levels":
        monkeypatch.setattr(block_layout, "_SLOT_COST", 1000)
    monkeypatch.setattr(block_layout, "_BLOCK_ROWS", (150, 150))
    monkeypatch.setattr(block_layout, "_MOST_PADDING", 10)


@pytest.fixture
def study():
    """Clusters stay at one of 10 sites, the last of which has only two; each row has one of 12 doctors."""
    rng = np.random.default_rng(4)
    cluster, visit = np.divmod(np.arange(92 * 5), 5)
    table = pd.DataFrame({"id": cluster, "visit": visit, "x": rng.normal(size=460), "weeks": rng.uniform(2, 4, 460)})
    table["site"], table["doctor"] = pd.Categorical(cluster // 10), pd.Categorical(rng.integers(0, 12, 460))
    table["late"] = pd.Categorical(visit > 1)
    table["y"] = rng.poisson(table.weeks * np.exp(1 + 0.2 * table.x + rng.normal(0, 0.3, 92)[cluster]))
    return table[(rng.random(460) < 0.7) | (cluster > 89)].sample(frac=1, random_state=1, ignore_index=True)


def design(table, terms):
    site, doctor = (pd.get_dummies(table[name]).to_numpy(float)[:, 1:] for name in ("site", "doctor"))
    x, late = table[["x"]].to_numpy(), table[["late"]].to_numpy(float)
    columns = {
        "site + x": [site, x],
        "x + doctor": [x, doctor],
        "site + doctor + x": [site, doctor, x],
        "site*x": [site, x, site * x],
        "site*late": [site, late, site * late],
    }
    return np.hstack([np.ones_like(x), *columns[terms]])


def dense_effective_clusters(dense, contrasts):
    directions = contrasts @ dense.bread
    own = np.array([np.diag(directions @ h @ directions.T) for h in dense.informations])
    return own.sum(axis=0) ** 2 / (own**2).sum(axis=0)


@pytest.mark.parametrize("structure", ["independence", "exchangeable", "ar1", "unstructured"])
@pytest.mark.parametrize("terms", TERMS)
def test_against_a_dense_fit(study, terms, structure):
    fit = pc.fit(study, **ROLES, terms=terms, correlation=structure)
    assert fit.state.panel.slotted
    dense = dense_fit(study, design(study, terms), structure)
    assert_same(fit, dense)
    assert_allclose(fit.effective_clusters, dense_effective_clusters(dense, np.eye(len(dense.beta))), rtol=1e-8)
    last = np.eye(len(dense.beta))[-6:]
    shares = [
        np.linalg.solve(dense.bread[-6:, -6:], (dense.bread @ h @ dense.bread)[-6:, -6:]) for h in dense.informations
    ]
    effective = 6 * 7 / sum(np.trace(a @ a) + np.trace(a) ** 2 for a in shares)
    assert_allclose(fit.joint_test(last).denominator_df, effective - 5, rtol=1e-8)
    assert_allclose(fit.leverage, [np.trace(dense.bread @ h) for h in dense.informations], rtol=1e-8)


@pytest.mark.parametrize("structure", ["independence", "exchangeable", "ar1"])
@pytest.mark.parametrize("skipped", [0, 0.2])
@pytest.mark.parametrize("slopes", [False, True])
def test_weeks_are_summed_by_level(structure, skipped, slopes, monkeypatch):
    monkeypatch.setattr(block_layout, "_LEVELS_COST", 0)
    rng = np.random.default_rng(5)
    cluster, visit = np.divmod(np.arange(40 * 12), 12)
    table = pd.DataFrame({"id": cluster, "visit": visit, "x": rng.normal(size=480), "weeks": rng.uniform(2, 4, 480)})
    table["y"] = rng.poisson(table.weeks * np.exp(1 + 0.2 * table.x + rng.normal(0, 0.3, 40)[cluster]))
    table = table[(rng.random(480) >= skipped) & (visit < 12 - cluster % 3)].reset_index(drop=True)
    table["week"] = pd.Categorical(table.visit)
    fit = pc.fit(table, **ROLES, terms="week*x" if slopes else "week + x", correlation=structure)
    assert isinstance(fit.state.panel.blocks[0].design, Levels)
    week, x = pd.get_dummies(table.week).to_numpy(float)[:, 1:], table[["x"]].to_numpy()
    dense = dense_fit(table, np.hstack([np.ones_like(x), week, x, *[week * x] * slopes]), structure)
    assert_same(fit, dense)
    assert_allclose(fit.effective_clusters, dense_effective_clusters(dense, np.eye(len(dense.beta))), rtol=1e-8)


@pytest.mark.parametrize("clusters", [20, 92])
def test_many_contrasts_of_sites_use_condensed_informations(study, clusters, monkeypatch):
    monkeypatch.setattr(block_layout, "_SLOT_COST", 1)
    monkeypatch.setattr(condensed, "_LEAST_GAIN", 0)
    study = study[study.id % 10 < clusters / 9].reset_index(drop=True)
    fit = pc.fit(study, **ROLES, terms="site + x", correlation="exchangeable")
    contrasts = np.random.default_rng(6).normal(size=(30, 11))
    found = effective_clusters(fit.inference.sandwich, contrasts @ fit.inference.transform.T)
    assert "condensed" in vars(fit.inference.sandwich)
    dense = dense_fit(study, design(study, "site + x"), "exchangeable")
    assert_allclose(found, dense_effective_clusters(dense, contrasts), rtol=1e-8)


@pytest.mark.parametrize("terms", TERMS[:3])
def test_everything_else_is_as_with_every_column_stored(study, terms, monkeypatch):
    def tables():
        fit = pc.fit(study, **ROLES, terms=terms)
        answers = fit.answers(score_tests=True, predict=True, ratios="pairwise", inside_cluster="91")
        pages = [fit.calibrate(), fit.calibrate(source="cross-validation", folds=3)]
        return fit, [*answers.tables().values(), *(page.groups.assign(p=page.p) for page in pages)]

    _, found = tables()
    monkeypatch.setattr(build_panel, "_WIDE_TERM", 1000)
    whole, expected = tables()
    assert not whole.state.panel.slotted
    for one, other in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(one, other, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(("terms", "slotted"), [("site + x", True), ("site*x", False)])
def test_a_distant_origin_changes_no_slope(study, terms, slotted):
    near, far = (pc.fit(study.assign(x=study.x + origin), **ROLES, terms=terms) for origin in (0, 1e5))
    assert far.state.panel.slotted == slotted
    columns = ["estimate", "se", "se_sandwich", "df"]
    assert_allclose(far.coefficients[columns][10:], near.coefficients[columns][10:], rtol=1e-7)


@pytest.mark.parametrize("method", ["sandwich", "mancl-derouen", "kauermann-carroll"])
@pytest.mark.parametrize("wide", [8, 1000])
def test_a_reference_with_far_fewer_events_costs_no_digits(study, method, wide, monkeypatch):
    monkeypatch.setattr(build_panel, "_WIDE_TERM", wide)
    study["y"] *= np.where(study.site == 9, 1, 100_000)
    model = {**ROLES, "terms": "site", "correlation": "independence", "se": method}
    rare, usual = (pc.fit(study, **model, reference={"site": level}).coefficients for level in (9, 0))
    assert_allclose(rare.se[1], usual.se[9], rtol=1e-8)


def test_a_level_with_one_cluster_has_no_error(study):
    table = pc.fit(study[study.id != 91], **ROLES, terms="site + x").coefficients
    assert table.term[table.se.isna()].tolist() == ["site9"]


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("site + x + north", "“north” is redundant.*“site = 8” and “site = 9”"),
        ("north + x + site", "“site = 9” is redundant.*“north” and “site = 8”"),
        ("site + x + double", "“double” is redundant.*from “x”"),
    ],
)
def test_a_redundant_column_is_named(study, terms, message):
    with pytest.raises(pc.ModelError, match=message):
        pc.fit(study.assign(north=(study.id >= 80) * 1.0, double=2 * study.x), **ROLES, terms=terms)
