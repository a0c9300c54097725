import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import poisscal_engine as pc
from poisscal_engine.analyses.calibration.report import calibration_sections
from poisscal_engine.cli import main
from poisscal_engine.render.text import render_text
from tests.engine.gee.dense import arm_and_x, dense_fit

MODEL = {"count": "y", "cluster": "id", "time": "visit", "exposure": "weeks", "terms": "arm + x"}
NUMBERS = ["rows", "observed", "predicted", "ratio_low", "ratio_high", "adjusted_residual"]


def fit(table, **changes):
    return pc.fit(table, **(MODEL | changes))


def page(calibration):
    return " ".join(render_text(calibration_sections(calibration)).split())


@pytest.mark.parametrize("source", ["fitted", "cross-validation"])
@pytest.mark.parametrize("group_by", ["rate", "count", "exposure"])
def test_row_order_labels_and_units_change_nothing(panel, source, group_by):
    other = panel.sample(frac=1, random_state=2)
    other = other.assign(id="p" + (other.id * 37 % 61).astype(str), weeks=other.weeks * 7, x=other.x * 100 + 5)
    first, second = (fit(table).calibrate(source=source, group_by=group_by, against=["x"]) for table in (panel, other))
    assert_allclose(second.groups[NUMBERS], first.groups[NUMBERS], rtol=1e-6)
    assert second.p == first.p
    assert [curve.test.p for curve in second.cumulative] == [curve.test.p for curve in first.cumulative]


def test_the_seed_changes_only_what_is_drawn(panel):
    first, second = (fit(panel).calibrate(seed=seed) for seed in (1, 2))
    assert first.groups.equals(second.groups)
    assert 0 < abs(first.p - second.p) < 0.06
    assert second.to_json()["seed"] == 2


def test_groups(panel):
    result = fit(panel.assign(x=panel.x.round()))
    by_rate = result.calibrate(groups=4)
    assert pd.Series(by_rate.grouping.codes).groupby(result.rate.round(9)).nunique().max() == 1  # ties stay together
    assert (np.diff(by_rate.groups.predicted_rate) > 0).all()
    result = fit(panel)
    assert np.ptp(result.calibrate(group_by="count").groups.rows) <= 1
    assert np.ptp(result.calibrate(group_by="exposure", groups=5).groups.exposure) <= 2 * panel.weeks.max()
    assert (
        result.calibrate(cuts=[1, 1.5]).groups.rows.tolist() == np.histogram(result.rate, [0, 1, 1.5, 99])[0].tolist()
    )
    assert result.calibrate(column="arm").groups.group.tolist() == ["control", "high", "low"]


@pytest.mark.parametrize("structure", ["independence", "ar1"])
def test_groups_with_their_own_coefficients_are_uninformative(panel, structure):
    calibration = fit(panel, terms="arm", correlation=structure).calibrate()
    assert len(calibration.groups) == 3
    assert np.isnan(calibration.p)
    assert calibration.groups.forced.all() == (structure == "independence")
    assert "so those groups can show no error. The rows are grouped by visit instead." in page(calibration)
    assert calibration.instead.groups.observed.tolist() == panel.groupby("visit").y.sum().tolist()
    assert len(calibration.to_json()["groups"]) == 3


def test_the_reading_gives_the_room_for_error_and_never_a_clean_bill(panel):
    calibration = fit(panel).calibrate()
    text = page(calibration)
    assert calibration.p > 0.05
    assert f"could be from {1 - calibration.groups.ratio_low.min():.0%} lower to" in text
    assert "well calibrated" not in text.lower()
    assert "Source of the predictions: the fitted data" in text


def test_an_omitted_curve_is_found():
    rng = np.random.default_rng(5)
    table = pd.DataFrame({"id": np.repeat(range(1200), 3), "x": rng.normal(size=3600)})
    table["y"] = rng.poisson(np.exp(0.3 * table.x + 0.15 * table.x**2) * rng.gamma(3, 1 / 3, 1200)[table.id])
    table["square"] = table.x**2
    wrong, right = (
        pc.fit(table, count="y", cluster="id", terms=t).calibrate(against=["x"]) for t in ("x", "x + square")
    )
    assert max(wrong.p, wrong.cumulative[1].test.p) < 0.002
    assert min(right.p, right.cumulative[1].test.p) > 0.05
    assert np.abs(wrong.cumulative[1].total).max() > wrong.cumulative[1].bound
    assert "depart from the predictions by more than chance" in page(wrong)


def test_few_clusters_and_few_events_are_flagged(panel):
    calibration = fit(panel[panel.id <= 9], terms="x", correlation="independence").calibrate()
    assert np.isnan(calibration.p)
    assert {"no_calibration_test", "small_expected"} <= {notice.code for notice in calibration.notices}


def test_cross_validation_leaves_out_whole_clusters(panel):
    table = panel[panel.id <= 15].reset_index(drop=True)
    rate = fit(table, correlation="independence").calibrate(source="cross-validation", folds=15).checked.sample.rate
    for cluster in (2, 7, 15):
        training, held = table[table.id != cluster].reset_index(drop=True), (table.id == cluster).to_numpy()
        beta = dense_fit(training, arm_and_x(training), "independence").beta
        assert_allclose(rate[held], np.exp(arm_and_x(table)[held] @ beta), rtol=1e-7)


@pytest.mark.parametrize(("terms", "level"), [("arm + x", "rare"), ("arm + x", "a reference"), ("site + x", "b")])
def test_a_level_that_the_other_folds_lack(panel, terms, level):
    panel["site"] = "a"
    panel.loc[panel.id == 10, terms.split()[0]] = level
    calibration = fit(panel, terms=terms).calibrate(source="cross-validation")
    assert calibration.groups.rows.sum() == (panel.id != 10).sum()
    assert f"{(panel.id == 10).sum()} where “{terms.split()[0]}” has a level that has no events" in page(calibration)


def test_cross_validation_keeps_the_groups_of_a_model_with_few_predictions(panel):
    groups = fit(panel, terms="arm").calibrate(source="cross-validation").groups
    assert sorted(groups.observed) == sorted(panel.groupby("arm").y.sum())


def test_one_rate_for_all_has_no_slope(panel):
    assert np.isnan(fit(panel, terms="").calibrate(source="cross-validation").performance.slope.estimate)


def test_a_second_file(panel):
    training, second = panel[panel.id <= 30], panel[panel.id > 30].reset_index(drop=True)
    result = fit(training)
    expected = (np.exp(arm_and_x(second) @ result.beta) * second.weeks)[2:].sum()
    second.loc[0, "arm"], second.loc[1, "weeks"] = "new", np.nan
    calibration = result.calibrate(new_table=second)
    assert calibration.overall["predicted"] == pytest.approx(expected)
    assert "1 where “weeks” is blank (row 2); 1 where “arm” is blank, or a level" in page(calibration)
    with pytest.raises(pc.DataError, match="In the second file: The data have no column “x”"):
        result.calibrate(new_table=second.drop(columns="x"))


@pytest.mark.parametrize(("value", "expected"), [(-1, "is negative in row 3"), (0, "is zero, in row 3")])
def test_impossible_predictions(value, expected):
    with pytest.raises(pc.DataError, match=expected):
        pc.calibrate(pd.DataFrame({"y": [1, 0, 2], "m": [1, 0, value]}), count="y", predicted="m")


def test_the_command_checks_someone_elses_predictions(panel, tmp_path, capsys):
    panel.assign(rate=np.exp(0.2 * panel.x)).to_csv(data := tmp_path / "theirs.csv", index=False)
    command = ["calibrate", str(data), "--count", "y", "--predicted", "rate", "--predicted-as", "rate"]
    command += ["--exposure", "weeks", "--report", str(tmp_path / "r.html"), "--save", str(tmp_path / "p.poisscal")]
    assert main([*command, "--json", "-"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["calibration"]["overall"]["predicted"] == pytest.approx(np.exp(0.2 * panel.x) @ panel.weeks)
    assert [notice["code"] for notice in found["notices"]] == ["no_clusters", "can_recalibrate"]
    assert "Calibration slope" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert main(["run", str(tmp_path / "p.poisscal"), "--no-verify"]) == 0
