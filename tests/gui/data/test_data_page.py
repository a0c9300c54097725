"""The Data page and its dialogs, in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QAbstractSpinBox, QApplication, QComboBox, QLineEdit

from poisscal_engine.data import load_steps, steps, steps_json
from poisscal_engine.data.steps import Case, Condition, FromColumn, Visit
from poisscal_engine.render.text import render_text
from poisscal_gui.data import ImportDialog
from poisscal_gui.data.forms import FORMS
from poisscal_gui.data.step_dialog import StepDialog
from tests.gui.data.preparing import add_step, finish, type_into

EVERY_KIND = (
    steps.CountEvents(source="log.csv", keys={"id": "who"}, conditions=(Condition("grade", "is", ("1", "2")),)),
    steps.Filter(conditions=(Condition("age", ">=", (18.0,)), Condition("arm", "blank")), match="any"),
    steps.Levels(column="arm", rename={"a": "active", "b": "active"}, order=("p", "active")),
    steps.TimeBetween(name="t", start="from", end="to", unit="weeks", inclusive=True),
    steps.Transform(name="log_t", column="t", function="log"),
    steps.Arithmetic(name="decades", left=FromColumn("age"), operator="/", right=10.0),
    steps.Bands(name="band", column="age", cuts=(30.0, 45.5)),
    steps.WideToLong(
        visits=(Visit("y2", "late", 2.0), Visit("y1", "early", FromColumn("t"))), also={"x": ("x2", "x1")}
    ),
    steps.Choose(name="c", cases=(Case((Condition("visit", "is", ("late",)),), "1"),), otherwise=FromColumn("arm")),
    steps.SetType(column="x", type="text", missing=("9",)),
    steps.SumRows(by=("arm", "visit"), sums=("events", "count"), rows=None),
)
SUBJECTS = """id,arm,age,from,to,y1,y2,x1,x2
1,a,20,2020-01-01,2020-02-01,1,2,3,9
2,b,50,2020-01-01,2020-03-01,0,4,5,6
3,p,40,2020-01-01,2020-04-01,2,2,7,8
4,p,9,2020-01-01,2020-04-01,2,2,7,8
"""


@pytest.fixture
def opened(user, tmp_path):
    """Call it with a file's text to open it; it gives the Data page."""

    def call(text):
        (tmp_path / "data.csv").write_text(text)
        user.open(tmp_path / "data.csv")
        return user.pages.data

    return call


def cells(page, column):
    rows = page.grid.view.rows
    return [rows.index(row, list(rows.table).index(column)).data() for row in range(rows.rowCount())]


def test_questions_are_answered_with_buttons_and_undone(user, opened):
    page = opened("A title\nid;y;dose\n1;3;1,234\n2;n/a;950\n3;4;12\nTotal;7;\n")
    dialog = user.dialog(ImportDialog)
    user.wait()
    assert not dialog.ok.isEnabled()
    for answer in ("Leave out the totals", "Treat “n/a” as missing"):
        user.press(answer, dialog)
        user.wait()
    finish(user, dialog)
    user.turn_to("Data")
    assert (cells(page, "y"), cells(page, "dose")) == (["3", "", "4"], ["1,234", "950", "12"])
    user.press("Decimal comma (1.234,5)", page)
    user.wait()
    assert cells(page, "dose")[0] == "1.234"
    user.menu("undo")
    user.wait()
    assert cells(page, "dose")[0] == "1,234"


def test_overrides_in_the_preview(user, opened):
    page = opened("id,y,code\n1,3,10\n2,-9,20\n")
    user.turn_to("Data")
    user.press("How it was read…", page)
    dialog = user.dialog(ImportDialog)
    user.wait()
    type_into(user, dialog.missing, "-9")
    user.pick(dialog.column, "code")
    user.pick(dialog.kind, "Text")
    finish(user, dialog)
    assert cells(page, "y") == ["3", ""]
    assert page.grid.view.rows.headerData(2, Qt.Orientation.Horizontal) == "code\n(text)"


def test_paste(user):
    QApplication.clipboard().setText("id\ty\r\n1\t2,5\r\n2\t3\r\n")
    user.press("Paste a table")
    finish(user, user.dialog(ImportDialog))
    assert cells(user.pages.data, "y") == ["2.5", "3"]


def test_every_step_reopens_as_it_was_with_named_controls(user, opened, tmp_path):
    page = opened(SUBJECTS)
    user.turn_to("Data")
    (tmp_path / "log.csv").write_text("who,grade\n1,1\n1,3\n3,2\n")
    (tmp_path / "steps.json").write_text(steps_json(EVERY_KIND))
    user.choose_file(tmp_path / "steps.json")
    page.step_menu.actions()[-2].trigger()
    user.wait()
    assert "Failed" in page.steps.list.item(0).text()
    user.press("Edit…", page)
    dialog = user.dialog(StepDialog)
    user.choose_file(tmp_path / "log.csv")
    user.press("Choose the file…", dialog)
    user.wait()
    finish(user, dialog)
    assert cells(page, "events") == ["1", "1", "1", "1"]

    assert {type(step) for step in EVERY_KIND} <= set(FORMS)  # the rest are reopened in test_step_forms.py
    for place, step in enumerate(EVERY_KIND):
        page.steps.list.setCurrentRow(place)
        user.press("Edit…", page)
        dialog = user.dialog(StepDialog)
        user.wait()
        assert dialog.form.step() == step
        for kind in (QComboBox, QLineEdit, QAbstractButton, QAbstractItemView):
            for control in dialog.findChildren(kind):
                inner = isinstance(control.parent(), QComboBox | QAbstractSpinBox | QAbstractItemView)
                assert inner or not control.isVisible() or control.accessibleName(), control
        finish(user, dialog)
    user.choose_file(tmp_path / "saved.json")
    page.step_menu.actions()[-1].trigger()
    user.wait()
    assert load_steps(tmp_path / "saved.json") == EVERY_KIND


def test_a_step_is_refused_mended_replayed_removed_and_restored(user, opened, tmp_path):
    page = opened(SUBJECTS)
    dialog = add_step(user, "Filter rows")
    (line,) = dialog.form.where.rows
    user.pick(line.column, "age")
    user.pick(line.test, "is more than")
    type_into(user, line.values, "99")
    user.click(dialog.ok)
    user.wait()
    assert dialog.isVisible()
    type_into(user, line.values, "30")
    finish(user, dialog)
    assert cells(page, "id") == ["2", "3"]

    (tmp_path / "newer.csv").write_text(SUBJECTS + "5,a,70,2020-01-01,2020-04-01,1,1,1,1\n")
    user.choose_file(tmp_path / "newer.csv")
    user.press("Use a newer file…", page)
    user.wait()
    assert cells(page, "id") == ["2", "3", "5"]
    user.press("Remove", page.steps)
    user.wait()
    assert len(cells(page, "id")) == 5
    user.menu("undo")
    user.wait()
    assert cells(page, "id") == ["2", "3", "5"]
    assert (tmp_path / "data.csv").read_text("utf-8") == SUBJECTS


def test_a_suggested_reshape_needs_one_exposure_typed(user, opened):
    page = opened(SUBJECTS)
    page.reshape(["y1", "y2"])
    dialog = user.dialog(StepDialog)
    type_into(user, dialog.form.visits["y1"].exposure, "14")
    user.press("Fill exposures down", dialog)
    finish(user, dialog)
    assert [cells(page, name)[:3] for name in ("visit", "count", "exposure")] == [list("121"), list("120"), ["14"] * 3]


def test_the_grid_sorts_marks_excluded_rows_and_shows_a_cluster(user, opened, panel):
    panel.loc[[4, 9], "y"] = np.nan
    page = opened(panel.to_csv(index=False))
    user.give("Count", "y")
    user.give("Cluster", "id")
    user.turn_to("Data")
    user.wait()
    rows, header = page.grid.view.rows, page.grid.view.horizontalHeader()
    marked = [row for row in range(len(panel)) if "✕" in rows.headerData(row, Qt.Orientation.Vertical)]
    assert marked == [4, 9]
    assert "“y” is blank" in rows.index(4, 0).data(Qt.ItemDataRole.ToolTipRole)

    heading = QPoint(header.sectionViewportPosition(2) + 20, 10)
    for ascending in (True, False):
        user.qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=heading)
        user.wait()
        assert cells(page, "y") == [f"{y:g}" for y in sorted(panel.y.dropna(), reverse=not ascending)] + ["", ""]
    user.pick(page.grid.shown, "2 excluded rows")
    user.wait()
    assert cells(page, "y") == ["", ""]
    page.show_cluster("20")
    user.wait()
    assert cells(page, "id") == ["20"] * (panel.id == 20).sum()

    for view, expected in ((page.flow, f"Rows used {len(panel) - 2}"), (page.columns, "control, high and low")):
        page.tabs.setCurrentWidget(view)
        user.wait()
        assert expected in " ".join(render_text(view.sections).split())


def test_an_answer_that_is_a_step_is_given_on_the_page(user, opened):
    page = opened("id,y\n1,7\n2,<5\n3,0\n4,12\n")
    user.turn_to("Data")
    page.edit_reading()
    dialog = user.dialog(ImportDialog)
    user.wait()
    assert not dialog.notices.findChildren(QAbstractButton)
    finish(user, dialog)
    user.press("They are 1 to 4: put in 2", page)
    user.wait()
    assert cells(page, "y") == ["7", "2", "0", "12"]
    user.menu("undo")
    user.wait()
    assert cells(page, "y")[1] == "<5"


def test_a_note_about_the_file_can_be_dismissed(opened, user):
    page = opened("Falls by ward\n\n" + SUBJECTS)
    assert page.notices.isVisible()
    user.press("×", page.notices)
    user.pages.turn_to("results")
    user.pages.turn_to("data")
    assert not page.notices.isVisible()
