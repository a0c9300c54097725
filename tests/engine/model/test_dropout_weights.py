"""Dropout weights, against a plain logistic regression and against R."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import poisscal_engine as pc
from benchmarks import studies
from r_crosscheck.locate import rscript

MODEL = {"count": "y", "cluster": "id", "time": "visit", "terms": "arm * visit", "dropout_weights": True}


@pytest.fixture
def trial():
    return studies.dropout(np.random.default_rng(2), skipped=0.15).table.reset_index(drop=True)


def plain_weights(table):
    stays = table.visit < table.groupby("id").visit.transform("max")
    previous, at_risk = np.log1p(table.y), table.visit < 5
    x = np.column_stack([pd.get_dummies(table.visit).iloc[:, :5], table.arm, previous, table.arm * previous]).astype(
        float
    )
    root = optimize.root(lambda b: x[at_risk].T @ (stays - special.expit(x @ b))[at_risk], np.zeros(8), tol=1e-13)
    chance = pd.Series(special.expit(x @ root.x))
    return 1 / chance.groupby(table.id).cumprod().groupby(table.id).shift(fill_value=1)


def test_the_weights_with_skipped_visits(trial):
    assert_allclose(pc.fit(trial, **MODEL).design.weights, plain_weights(trial), rtol=1e-8)


def test_row_order_and_labels_change_nothing(trial):
    other = trial.assign(id="n" + (999 - trial.id).astype(str)).sample(frac=1, random_state=1)
    assert_allclose(pc.fit(other, **MODEL).covariance, pc.fit(trial, **MODEL).covariance, rtol=1e-8)


def test_who_was_left(trial):
    table = pc.fit(trial, **MODEL).answers().dropout.table.set_index(["group", "visit"])
    last = trial.groupby("id").agg(arm=("arm", "first"), visit=("visit", "max"))
    assert table.in_study["1", "3"] == ((last.arm == 1) & (last.visit >= 3)).sum()
    assert table.seen["0", "2"] == ((trial.arm == 0) & (trial.visit == 2)).sum()
    assert table.highest_weight.max() == pytest.approx(plain_weights(trial).max())


def test_with_no_dropout_every_weight_is_1():
    table = studies.dropout(np.random.default_rng(2), intercept=-99).table
    assert (pc.fit(table, **MODEL).design.weights == 1).all()


def test_extreme_weights_are_a_question():
    table = studies.dropout(np.random.default_rng(1), clusters=3000, intercept=-4, slope=2.5).table
    with pytest.raises(pc.QuestionError, match="The dropout weights are extreme"):
        pc.fit(table, **MODEL)


def test_mild_weights_are_a_question_if_all_who_would_weigh_much_have_left():
    table = studies.dropout(np.random.default_rng(6), intercept=-3.4, slope=1.5).table
    assert pc.fit(table, **MODEL, accept=["extreme_weights"]).design.weights.max() < 20
    with pytest.raises(pc.QuestionError, match="under 1 chance in 20 of reaching the last visit"):
        pc.fit(table, **MODEL)


@pytest.mark.parametrize(
    "changes, code", [({"time": None}, "no_time"), ({"cluster": "arm", "terms": ""}, "repeated_time")]
)
def test_the_weights_need_one_row_for_each_visit(trial, changes, code):
    with pytest.raises(pc.PoisscalError) as caught:
        pc.fit(trial, **MODEL | changes)
    assert caught.value.code == code


@pytest.mark.parametrize(
    "changes",
    [{}, {"terms": ""}, {"terms": "age + group + visit", "splines": {"age": 3}, "exposure": "days", "weights": "w"}],
)
def test_r_estimates_the_same_weights(trial, r_home, tmp_path, changes):
    rng = np.random.default_rng(3)
    table = trial.assign(age=rng.normal(50, 9, 300)[trial.id], group=np.array(["a", "b", "c"])[trial.id % 3])
    table = table.assign(days=rng.integers(20, 40, len(trial)), w=trial.id % 2 + 1).sample(frac=1, random_state=1)
    fit = pc.fit(table, **MODEL | changes)
    assert pc.verify(fit, fit.calibrate()).verdict == "agrees"
    pc.export_reproduction(fit, tmp_path)
    assert subprocess.run([rscript(r_home), "--vanilla", tmp_path / "reproduce.R"], capture_output=True).returncode == 0


@pytest.mark.parametrize("weighted", [False, True])
def test_withdrawal_by_a_rule_is_a_question(r_home, weighted):
    table = studies.dropout(np.random.default_rng(2), intercept=-99).table
    high = table.y > 6
    table, model = table[high.groupby(table.id).cumsum() == high], MODEL | {"dropout_weights": weighted}
    with pytest.raises(pc.QuestionError, match="as if withdrawn by a rule"):
        pc.fit(table, **model)
    fit = pc.fit(table, **model, accept=["dropout_by_rule"])
    assert pc.verify(fit, None, fit.answers()).verdict == "agrees"


def test_r_confirms_the_test_of_dropout_in_small_studies(r_home):
    for seed in range(8):
        table = studies.dropout(np.random.default_rng(seed), clusters=20).table
        fit = pc.fit(table, **MODEL, accept=["dropout_by_rule", "extreme_weights"])
        assert pc.verify(fit, None, fit.answers(influence=False)).verdict == "agrees", seed
