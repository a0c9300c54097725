"""The choices on the left: roles, options, the keyboard, and names for assistive technology."""

from itertools import pairwise

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QLineEdit, QListWidget, QWidget

from poisscal_engine.examples import EXAMPLES
from poisscal_gui.choices.fields import NUMBERS, number
from poisscal_gui.data.step_dialog import StepDialog
from poisscal_gui.suggest import suggest, suggest_roles


@pytest.fixture
def opened(user, panel, tmp_path):
    panel.to_csv(tmp_path / "trial.csv", index=False)
    user.open(tmp_path / "trial.csv")
    return user


def test_options_reach_the_fit(opened):
    opened.press("Use these")
    opened.select("arm", "x")
    opened.press("Add interaction")
    opened.choose("correlation", "M-dependent")
    opened.type("lags", "2")
    opened.type("level", "90%")
    opened.choose("se", "Fay–Graubard")
    opened.choose("weights", "w")
    opened.wait()
    opened.press("Go on as it is")
    opened.choose("variance", "Negative binomial: μ + κμ²")
    opened.type("kappa", "0.2")
    opened.type("without_clusters", "7")
    opened.click(opened.choices.folds["Predictor coding"].heading)
    opened.pick(opened.choices.coding.references["arm"], "Against low")
    opened.pick(opened.choices.coding.shapes["x"], "Spline, 2 df")
    opened.choose("rates_by", "arm", "answers")
    opened.type("per", "1000", "answers")
    opened.field("at", "answers").entries["x"].edit.insert("0.5")
    opened.qtbot.keyClick(opened.field("at", "answers").entries["x"].edit, Qt.Key.Key_Return)
    opened.click(opened.field("score_tests", "answers").box)
    opened.wait()
    analysis = opened.live.result.analysis
    model, answers = analysis.fit.spec, analysis.answers.options
    assert model.terms == (("arm",), ("x",), ("arm", "x"))
    assert (model.correlation, model.lags, model.level, model.se) == ("m-dependent", 2, 0.9, "fay-graubard")
    assert (model.weights, model.variance, model.kappa) == ("w", "negative-binomial", 0.2)
    assert (model.reference, model.splines, model.without_clusters) == ({"arm": "low"}, {"x": 2}, ("7",))
    assert (answers.rates_by, answers.per, answers.at, answers.score_tests) == ("arm", 1000, {"x": 0.5}, True)
    fold = opened.choices.folds["Errors, variance and weights"]
    opened.click(fold.heading)
    assert fold.heading.text().endswith("(6 set)")


def test_a_box_takes_only_what_fits_and_says_why(opened):
    opened.give("Count", "arm")
    assert opened.spec.model.count == ""
    assert "Count needs numbers" in opened.choices.variables.objection.text()
    opened.give("Count", "y")
    opened.give("Predictors", "y")
    assert opened.spec.model.terms == ()
    assert "cannot be a predictor" in opened.choices.variables.objection.text()


def test_a_column_moves_between_boxes_and_takes_its_interactions_and_coding_with_it(opened):
    opened.press("Use these")
    opened.select("arm", "w")
    opened.press("Add interaction")
    opened.click(opened.choices.folds["Predictor coding"].heading)
    opened.pick(opened.choices.coding.shapes["w"], "Spline, 3 df")
    opened.select("w", box=opened.box("Predictors"))
    opened.box("Exposure").dropped.emit(opened.box("Predictors"))
    model = opened.spec.model
    assert (model.exposure, model.terms, model.splines) == ("w", (("arm",),), {})


def test_a_model_is_built_by_keyboard_alone(opened, qtbot):
    def keys(*presses):
        for press in presses:
            (qtbot.keyClicks if isinstance(press, str) else qtbot.keyClick)(QApplication.focusWidget(), press)

    for name in ("y", "id", "arm", "x"):
        opened.menu("find")
        keys(name, Qt.Key.Key_Return, Qt.Key.Key_Return)
    opened.menu("find")
    keys("weeks", Qt.Key.Key_Return, *[Qt.Key.Key_Tab] * 7)
    assert QApplication.focusWidget().accessibleName() == "Use as exposure"
    keys(Qt.Key.Key_Space, *[Qt.Key.Key_Tab] * 3, Qt.Key.Key_End, Qt.Key.Key_Delete)
    model = opened.spec.model
    assert (model.count, model.cluster, model.exposure, model.terms) == ("y", "id", "weeks", (("arm",),))


def test_undo_reaches_the_window_from_a_box_once_its_value_is_confirmed(opened, qtbot):
    edit = opened.field("level").edit
    edit.setFocus()
    edit.selectAll()
    qtbot.keyClicks(edit, "90\r")
    assert opened.spec.model.level == 0.9
    qtbot.keyClick(edit, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert (opened.spec.model.level, edit.text()) == (0.95, "95")


def test_a_value_still_being_typed_counts_before_a_command(opened, qtbot):
    edit = opened.field("level").edit
    edit.setFocus()
    edit.selectAll()
    qtbot.keyClicks(edit, "90")
    opened.menu("duplicate")
    assert [spec.model.level for spec in opened.workspace.history.project.analyses.values()] == [0.9, 0.9]


def test_what_cannot_be_read_is_explained_and_not_used(opened):
    opened.type("level", "0,9")
    assert opened.spec.model.level == 0.95
    assert opened.field("level").edit.text() == "95"
    assert "with a point" in opened.field("level").problem.text()


@pytest.mark.parametrize("text", ["1,000", "0,5; 1,5", "nan", "inf", "two"])
def test_doubtful_numbers_are_refused(text):
    for spelling in (number(), NUMBERS):
        with pytest.raises(ValueError, match=r"point|number"):
            spelling.parse(text)


def test_a_list_of_numbers_takes_the_usual_separators():
    assert NUMBERS.parse("0.5, 1;2  −3,") == (0.5, 1, 2, -3)


def test_names_of_columns_stay_text(user, panel, tmp_path):
    name = "<b>R&D</b>"
    panel.rename(columns={"x": name}).to_csv(tmp_path / "marked.csv", index=False)
    user.open(tmp_path / "marked.csv")
    user.press("Use these")
    user.double_click(name)
    labels = [label for label in user.window.findChildren(QLabel) if name in label.text()]
    assert labels
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in labels)
    assert "&lt;b&gt;R&amp;D" in user.box("Predictors").item(0).toolTip()
    assert "R&&D" in user.window.menus.actions["undo"].text()


def test_every_control_has_a_name_and_is_reached_by_tab(opened):
    opened.press("Use these")
    opened.give("Predictors", "arm", "x")
    opened.turn_to("Calibration")
    for fold in opened.choices.folds.values():
        fold.heading.setChecked(True)
    kinds = (QAbstractButton, QComboBox, QLineEdit, QListWidget)
    controls = {
        widget
        for widget in opened.choices.findChildren(QWidget)
        if isinstance(widget, kinds)
        and widget.isVisible()
        and widget.isEnabled()
        and not isinstance(widget.parent(), QLineEdit)
    }
    assert len(controls) > 40
    assert [widget for widget in controls if not (widget.accessibleName() and widget.toolTip())] == []
    for _ in range(200):
        opened.window.focusNextChild()
        controls.discard(QApplication.focusWidget())
    assert [widget.accessibleName() for widget in controls] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.title)
def test_the_roles_suggested_for_an_example_are_its_own(example):
    expected = {role: getattr(example.spec, role) for role in ("count", "cluster", "time", "exposure")}
    roles = {role: name for role, name in expected.items() if name}
    assert suggest(pd.read_csv(example.path)).roles == roles


def test_a_column_per_visit_is_offered_a_reshape_and_no_roles(user, panel, tmp_path):
    panel.pivot(index="id", columns="visit", values="y").add_prefix("week ").to_csv(tmp_path / "wide.csv")
    user.open(tmp_path / "wide.csv")
    assert not user.choices.suggestion.confirm.isVisible()
    user.press("Reshape to long…")
    assert "wide to long" in user.dialog(StepDialog).windowTitle()


def test_a_logged_exposure_and_an_age_are_not_suggested(panel):
    table = panel.rename(columns={"weeks": "log_weeks", "w": "age_years"})
    assert "exposure" not in suggest_roles(table)


def test_tab_goes_down_the_options_in_the_order_in_which_they_stand(user):
    user.open_example()
    for fold in user.choices.folds.values():
        fold.heading.setChecked(True)
    QApplication.processEvents()
    page, heights = user.choices.widget(), []
    user.choices.field("correlation").combo.setFocus()
    while page.isAncestorOf(focus := user.window.focusWidget()):
        heights.append(focus.mapTo(page, focus.rect().center()).y())
        user.window.focusNextChild()
    assert len(heights) > 30 and all(below > above - 10 for above, below in pairwise(heights))
