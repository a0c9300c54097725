"""The reference and the order that the app gives a new predictor, and a caution's arrival on the page."""

import pytest

from poisscal_gui import live
from poisscal_gui.propose import calendar_order, likely_reference
from poisscal_gui.suggest import suggest_roles
from tests.engine.gee.test_cluster_effects import panel

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May"]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ("after,before", "before"),
        ("Post-intervention,Pre-intervention", "Pre-intervention"),
        ("Active,Control group", "Control group"),
        ("Drug,Drug + placebo,Placebo", "Placebo"),
        ("intervention,usual care", "usual care"),
        ("Maybe,No,No answer,Yes", "No"),
        ("exposed,unexposed", "unexposed"),
        ("insured,not insured", "not insured"),
        ("Control 1,Control 2,Drug", None),
        ("east,north", None),
        ("-,+", None),
    ],
)
def test_the_likely_reference(levels, expected):
    assert likely_reference(levels.split(",")) == expected


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ("April,January,Sept.", "January,April,Sept."),
        ("Dec,Feb,Jan,Nov", "Nov,Dec,Jan,Feb"),
        ("Fri,Mon,Sat,Sun,Thurs,Tues,Wed", "Mon,Tues,Wed,Thurs,Fri,Sat,Sun"),
        ("April,June,Mary", ""),
        ("Jan,January", ""),
    ],
)
def test_calendar_order(levels, expected):
    assert ",".join(calendar_order(levels.split(","))) == expected


@pytest.mark.parametrize(("sites", "cluster"), [(4, None), (17, "SITEID")])
def test_with_a_row_for_each_subject_a_few_sites_are_not_the_cluster(panel, sites, cluster):
    table = panel[["y"]].assign(USUBJID=panel.index, SITEID=panel.index % sites, TRTDUR=panel.weeks)
    assert suggest_roles(table) == {"count": "y", "exposure": "TRTDUR"} | ({"cluster": cluster} if cluster else {})


def test_proposals_are_recorded_shown_and_undone_with_their_predictor(user, panel, tmp_path):
    table = panel.assign(arm=panel.arm.replace({"high": "active"}), month=[MONTHS[visit - 1] for visit in panel.visit])
    table.to_csv(tmp_path / "study.csv", index=False)
    user.open(tmp_path / "study.csv")
    for role, names in {"Count": ["y"], "Cluster": ["id"], "Predictors": ["arm", "month"]}.items():
        user.give(role, *names)
    user.wait()
    history = user.workspace.history
    assert user.spec.model.reference == {"arm": "control"}
    assert [step.order for step in history.project.steps] == [tuple(MONTHS)]
    assert user.fit.coefficients["label"].tolist()[3:] == [f"month = {month}" for month in MONTHS[1:]]
    assert "for arm = active than for control" in user.text("results")
    user.menu("undo")
    assert (history.project.steps, user.spec.model.reference, user.spec.model.terms) == ((), {}, ())


def test_a_reference_that_the_user_has_cleared_stays_cleared(user):
    user.open_example()
    user.pick(user.choices.coding.references["arm"], "Against the first level")
    user.give("Predictors", "age")
    assert user.spec.model.reference == {"phase": "baseline"}


def test_the_cluster_becomes_a_predictor_as_categories_and_not_by_a_slip(user):
    user.open_example()
    user.double_click("patient")
    assert "patient" not in user.spec.model.predictors
    user.give("Predictors", "patient")
    assert (user.spec.model.cluster, user.spec.model.categorical) == ("patient", ("patient",))


def test_the_cluster_may_have_more_levels_than_another_predictor(user, tmp_path):
    panel(520, 3)[["id", "x", "y"]].to_csv(tmp_path / "many.csv", index=False)
    user.open(tmp_path / "many.csv")
    for role, *names in (("Count", "y"), ("Cluster", "id"), ("Predictors", "x", "id")):
        user.give(role, *names)
    user.until(lambda: "the other predictors are compared within clusters" in user.text("results"))


def test_a_quick_analysis_comes_with_its_caution_and_the_button_mends_it(user):
    user.live._hold.setInterval(100 * live.HOLD_MILLISECONDS)  # so that a busy machine is still quick enough
    seen = []
    user.live.changed.connect(lambda: seen.append(user.text("results")))
    user.open_example(2)
    assert all("not a straight line in age" in text for text in seen if "Tests of terms" in text)
    user.press("Add a spline in age")
    user.wait()
    assert user.spec.model.splines == {"age": 4}
    assert "not a straight line in age" not in user.text("results")
