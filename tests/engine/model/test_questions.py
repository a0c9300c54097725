"""Each question is asked of its fault, each answer leads to the clean data's result; sound studies are not asked."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import poisscal_engine as pc
from benchmarks import studies
from poisscal_engine.cli import main
from poisscal_engine.data import apply_steps
from poisscal_engine.data.steps import parse_step

ROLES = {"count": "y", "cluster": "id"}
PANEL = ROLES | {"time": "visit", "exposure": "weeks", "terms": "arm + x"}


def study(design, seed=1, **settings):
    table, choices, _ = design(np.random.default_rng(seed), **settings)
    return table.reset_index(drop=True), ROLES | choices


def asked(table, choices, code):
    with pytest.raises(pc.QuestionError) as caught:
        pc.fit(table, **choices)
    assert caught.value.code == code
    return caught.value


def answered(table, choices, code, place=0):
    answer = asked(table, choices, code).remedies[place]
    return pc.fit(apply_steps(table, [*map(parse_step, answer.steps)]).table, **choices | answer.changes)


def assert_same(fit, clean):
    assert_allclose(fit.coefficients[["estimate", "se"]], clean.coefficients[["estimate", "se"]], rtol=1e-8)


@pytest.mark.parametrize(
    "design",
    [
        studies.spells,
        studies.first_event,
        studies.feedback,
        studies.propensity,
        studies.stepped_wedge,
        studies.cut_short,
    ],
)
def test_sound_studies_are_not_asked(design):
    for seed in range(5):
        table, choices = study(design, seed)
        assert np.isfinite(pc.fit(table, **choices).coefficients.ci_low.iloc[-1])


def test_follow_up_that_ends_at_the_first_event_is_not_dropout():
    table = studies.visits(300, 6)
    table["y"] = (np.random.default_rng(1).random(len(table)) < 0.2) * 1
    table = table[table.y.groupby(table.id).cumsum() == table.y]
    assert not pc.fit(table, **ROLES, time="visit", terms="arm").notices


@pytest.mark.parametrize("column", ["site", "code"])
def test_patients_in_sites(column):
    table, choices = study(studies.sites, variance=0.3, column=column)
    table = table.assign(**{column: table[column] * 7 % 20})
    assert f"lie within 20 groups of “{column}”" in str(asked(table, choices, "wider_cluster"))
    assert_same(answered(table, choices, "wider_cluster"), pc.fit(table, **choices | {"cluster": column}))


def test_sites_that_may_not_differ_get_a_note():
    table, choices = study(studies.sites, variance=0.02)
    (note,) = pc.fit(table, **choices).notices
    assert (note.code, note.remedies[0].changes) == ("assigned_by_group", {"cluster": "site"})
    assert note.with_finding


def test_a_measurement_is_not_a_wider_cluster():
    table, choices = study(studies.age_bands)
    assert not pc.fit(table, **choices).notices


@pytest.mark.parametrize("structure", ["independence", "exchangeable", "ar1"])
def test_ids_that_start_again(structure):
    table, choices = study(studies.ids_restart)
    choices["correlation"] = structure
    assert "there are 60 clusters and not 15" in str(asked(table, choices, "repeated_time"))
    clean = pc.fit(table.assign(id=table.site * 100 + table.id), **choices)
    assert_same(answered(table, choices, "repeated_time"), clean)


@pytest.mark.parametrize("time", ["visit", None])
def test_duplicated_rows(panel, time):
    twice, choices = pd.concat([panel, panel[10:20]], ignore_index=True), PANEL | {"time": time}
    assert f"10 rows repeat earlier rows in every column: rows {len(panel) + 1}," in str(
        asked(twice, choices, "duplicated_rows")
    )
    assert_same(answered(twice, choices, "duplicated_rows"), pc.fit(panel, **choices))


def test_equal_rows_that_nothing_tells_apart_are_not_duplicates():
    rng = np.random.default_rng(1)
    table = studies.visits(20, 200).assign(visit=lambda own: own.visit % 4, y=rng.integers(0, 2, 4000))
    assert len(pc.fit(table, **ROLES, time="visit", terms="arm").design.rows) == 4000


def test_weights_with_a_correlation(panel):
    choices = PANEL | {"weights": "w", "correlation": "exchangeable"}
    assert_same(answered(panel, choices, "weights_with_correlation"), pc.fit(panel, **PANEL, weights="w"))
    assert pc.fit(panel.assign(w=panel.id % 3 + 1), **choices).spec.correlation == "exchangeable"


def test_a_predicted_total_that_is_far_from_the_observed():
    table, choices = study(studies.spells)
    choices |= {"correlation": "fixed", "fixed_correlation": [0.3]}
    assert f"where there were {table.y.sum()}," in str(asked(table, choices, "total_mismatch"))
    accepted = pc.fit(table.assign(w=table.id % 3 + 1), **choices, weights="w", accept=["total_mismatch"])
    assert f"predicts {accepted.mean @ accepted.design.weights:,.0f} events" in accepted.notices[0].message
    fit = pc.fit(table, **choices | {"correlation": "independence", "fixed_correlation": []})
    assert fit.mean.sum() == pytest.approx(table.y.sum())


@pytest.mark.parametrize("per, keep", [(1, False), (1000, False), (100, True)])
def test_a_rate_as_the_count(panel, per, keep):
    table = panel.assign(rate=(panel.y / panel.weeks * per).round(4)).drop(columns=[] if keep else "y")
    fit = answered(table, PANEL | {"count": "rate", "exposure": None}, "fractional_counts")
    assert_same(fit, pc.fit(panel, **PANEL))


def test_a_rate_that_is_weighted_by_its_exposure_is_sound(panel):
    fit = pc.fit(panel.assign(y=panel.y / panel.weeks), **PANEL | {"exposure": None, "weights": "weeks"})
    assert_same(fit, pc.fit(panel, **PANEL))


@pytest.mark.parametrize("place", [0, 1])
def test_no_and_yes_as_1_and_2(panel, place):
    yes = (panel.y > 2) * 1
    fit = answered(panel.assign(y=2 - yes if place else yes + 1), PANEL, "yes_no_coded", place)
    assert_same(fit, pc.fit(panel.assign(y=yes), **PANEL))


def test_a_logged_exposure(panel):
    panel["weeks"] += 1
    clean, logs = pc.fit(panel, **PANEL), np.log(panel.weeks)
    assert_same(answered(panel.assign(t=logs.round(2)), PANEL | {"exposure": "t"}, "logged_exposure"), clean)
    named = panel.assign(ln_pt=logs).drop(columns="weeks")
    assert_same(answered(named, PANEL | {"exposure": "ln_pt"}, "logged_exposure"), clean)
    whole = panel.assign(weeks=np.log(panel.visit * 2).round(2))
    assert "logarithms of whole numbers" in str(asked(whole, PANEL, "logged_exposure"))
    assert "not in proportion to it" in str(asked(*study(studies.logged), "logged_exposure"))
    assert not pc.fit(panel.rename(columns={"weeks": "logins"}), **PANEL | {"exposure": "logins"}).notices


def test_supplied_predictions_are_asked_too(panel):
    table, columns = panel.assign(y=(panel.y > 2) + 1), {"count": "y", "predicted": "w", "cluster": "id"}
    with pytest.raises(pc.QuestionError, match="1 or 2 in every row"):
        pc.calibrate(table, **columns)
    assert any(notice.with_finding for notice in pc.calibrate(table, **columns, accept=["yes_no_coded"]).notices)


def test_the_unit_of_the_exposure(panel):
    table, choices = panel.rename(columns={"weeks": "span"}), ROLES | {"exposure": "span"}
    wanted = {"per": 100, "unit": "person-years"}
    with pytest.raises(pc.QuestionError, match="nothing says what the exposure “span” counts") as caught:
        pc.fit(table, **choices).answers(**wanted)
    assert {"exposure_unit": "days"} in [remedy.changes for remedy in caught.value.remedies]
    (rates,) = pc.fit(table, **choices, exposure_unit="days").answers(**wanted).rates
    assert rates.table.crude_rate.item() == pytest.approx(100 * 365.25 * table.y.sum() / table.span.sum())


def test_the_unit_in_a_label_lasts_through_steps(panel, tmp_path):
    import pyreadstat

    table = panel.rename(columns={"weeks": "span"})
    pyreadstat.write_sav(table, str(tmp_path / "a.sav"), column_labels={"span": "Time on treatment (days)"})
    step = parse_step({"step": "drop_duplicates"})
    read = apply_steps(pc.read_table(tmp_path / "a.sav"), [step]).table
    assert pc.fit(read, **ROLES, exposure="span").answers(per=1, unit="years").unit.exposure == 365.25


@pytest.mark.parametrize("design", [studies.dropout, studies.duplicated, studies.logged, studies.ids_restart])
def test_row_order_and_labels_change_no_question(design):
    table, choices = study(design)
    other = table.assign(id="n" + (999 - table.id).astype(str)).sample(frac=1, random_state=1).reset_index(drop=True)
    with pytest.raises(pc.QuestionError) as caught:
        pc.fit(table, **choices)
    asked(other, choices, caught.value.code)


@pytest.mark.parametrize("design", [studies.dropout, studies.sites])
def test_a_large_study_is_asked_too(design):
    table, choices = study(design, **({"clusters": 20_000} if design is studies.dropout else {"patients": 1000}))
    asked(table, choices, "informative_dropout" if design is studies.dropout else "wider_cluster")


def test_each_answer_is_a_flag_and_going_on_is_recorded(tmp_path, capsys):
    table, _ = study(studies.duplicated)
    table.to_csv(tmp_path / "a.csv", index=False)
    command = ["fit", str(tmp_path / "a.csv"), "--count=y", "--cluster=id", "--time=visit", "--no-verify"]
    assert main(command) == 2
    mend, go_on = (shlex.split(line.split(": ", 1)[1]) for line in capsys.readouterr().err.splitlines()[1:])
    assert main([*command, *mend, "--json=-"]) == 0
    assert json.loads(capsys.readouterr().out)["rows_used"] == 300
    assert go_on == ["--accept=duplicated_rows"]
    assert main([*command, *go_on, f"--report={tmp_path / 'a.txt'}", f"--save={tmp_path / 'a.poisscal'}"]) == 0
    assert "You chose to go on despite this" in (tmp_path / "a.txt").read_text(encoding="utf-8")[:1000]
    entries = pc.open_project(tmp_path / "a.poisscal").trail.entries
    assert any('accept: ["duplicated_rows"]' in entry.detail for entry in entries)
