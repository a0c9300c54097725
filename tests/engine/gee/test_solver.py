from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import poisscal_engine as pc
from benchmarks.panels import model, simulate
from poisscal_engine.gee.equations import _valid_between

MODEL = {"count": "y", "cluster": "id", "time": "visit", "exposure": "weeks"}


def test_rates_a_million_times_apart(panel):
    """The first full step overflows. The answer for one factor under independence is the crude rates."""
    panel.loc[panel.arm == "high", "weeks"] *= 1e-6
    fit = pc.fit(panel, **MODEL, terms="arm", correlation="independence")
    totals = panel.groupby("arm")[["y", "weeks"]].transform("sum")
    assert_allclose(fit.rate, totals.y / totals.weeks, rtol=1e-10)


def test_an_overflowing_correlation_ends(panel):
    """Products of residuals can overflow while their squares' sum does not. Halving infinity never ends."""
    valid = pc.fit(panel, **MODEL, correlation="exchangeable").state.correlation
    assert _valid_between(valid, replace(valid, alpha=np.array([np.inf]))) is valid


def test_progress_is_reported_and_can_cancel(panel):
    messages = []

    def progress(message):
        messages.append(message)
        if "iteration 2" in message:
            raise pc.Cancelled

    with pytest.raises(pc.Cancelled):
        pc.fit(panel, **MODEL, terms="arm + x", progress=progress)
    assert messages[0] == "Checking the data"


def test_elapsed_time_in_any_unit(panel):
    days, years = (
        pc.fit(panel.assign(visit=panel.visit**2 * u), **MODEL, correlation="ar1-elapsed") for u in (7, 7 / 365)
    )
    assert_allclose(years.beta, days.beta, rtol=1e-9)
    assert_allclose(years.correlation_parameters, days.correlation_parameters**365, rtol=1e-7)


def test_a_fit_keeps_its_data_when_the_table_is_edited(panel):
    panel["y"] = panel.y.astype(float)
    fit, before = pc.fit(panel, **MODEL, terms="x"), panel.y.sum()
    panel.loc[:, "y"] = 0.0
    assert fit.design.count.sum() == fit.table.y.sum() == before


def test_auto_corrects_only_where_clusters_are_few():
    rng = np.random.default_rng(4)
    table = pd.DataFrame({"id": np.repeat(range(3000), 2), "y": rng.poisson(2, 6000)})
    table["half"], table["few"] = table.id % 2, (table.id < 5).astype(int)
    assert pc.fit(table, count="y", cluster="id", terms="half").se_method == "sandwich"
    fit = pc.fit(table, count="y", cluster="id", terms="half + few")
    assert fit.se_method == "mancl-derouen"
    assert fit.coefficients.df[2] == pytest.approx(5, abs=0.1)
    chosen = pc.fit(table, count="y", cluster="id", terms="half + few", se="sandwich")
    assert [notice.code for notice in chosen.notices] == ["sandwich_undercovers"]


@pytest.mark.parametrize("seed", range(6))
def test_awkward_small_data_fit_or_are_refused(seed):
    """Whatever comes back as a fit solves the equations."""
    rng = np.random.default_rng(seed)
    fitted = 0
    for _ in range(25):
        rows = rng.integers(1, 40)
        table = pd.DataFrame({"id": rng.integers(0, rng.integers(1, 12), rows), "x": rng.standard_t(2, rows)})
        table["visit"], table["g"] = table.groupby("id").cumcount(), rng.choice(["a", "b"], rows)
        table["y"], table["weeks"] = rng.poisson(np.exp(rng.normal(0, 2, rows))), 1.0
        structure = rng.choice(["independence", "exchangeable", "ar1", "unstructured", "toeplitz", "ar1-elapsed"])
        try:
            fit = pc.fit(table, **MODEL, terms=str(rng.choice(["", "x", "g + x", "g * x"])), correlation=str(structure))
        except pc.PoisscalError:
            continue
        fitted += 1
        assert np.abs(fit.influences.sum(axis=0)).max() < 1e-7
        assert not (fit.coefficients.p.isna() & (not fit.notices)).any()
    assert fitted


@pytest.mark.parametrize("structure", ["independence", "exchangeable", "ar1"])
@pytest.mark.parametrize("treated", [50, 60_000])
def test_the_bound_on_leverage_chooses_errors_as_the_effective_clusters_would(structure, treated):
    table = simulate(240_000, size=2, coefficients=3, kept=1.0)
    table["x1"] = (table.id <= treated) * 1.0
    fit = pc.fit(table, **model(table, structure))
    bound = fit.inference.sandwich.most_leverage
    assert fit.leverage.max() <= bound and 1 / bound <= fit.effective_clusters.min()
    assert (bound < 1 / 300, fit.se_method) == ((True, "sandwich") if treated > 50 else (False, "mancl-derouen"))
