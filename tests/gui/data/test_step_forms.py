"""The forms that mend, join and stack, in the real window."""

from typing import get_args

import pandas as pd
from PySide6.QtWidgets import QMenu

from poisscal_engine.data import steps
from poisscal_engine.data.steps import Condition, FromColumn
from poisscal_gui.data import ImportDialog
from poisscal_gui.data.forms import FORMS
from poisscal_gui.data.step_dialog import StepDialog
from tests.gui.data.preparing import add_step, choose_further_file, finish, tick, type_into
from tests.gui.data.test_data_page import cells, opened  # noqa: F401

EXPORT = """site,id,arm,day,live,y
N,1,A,2020-01-15,2020-02-01,7
N,1,,2020-04-15,2020-02-01,<5
N,1,,2020-04-15,2020-02-01,<5
S,1,,2020-07-15,2020-08-01,9
S,1,B,2020-10-15,2020-08-01,6
"""
STEPS = (
    steps.DropDuplicates(),
    steps.Combine(name="site_id", columns=("site", "id")),
    steps.FillDown(columns=("arm",), within="site_id"),
    steps.Suppressed(column="y", codes=("<5",), low=1, high=4, value=2),
    steps.DatePart(name="quarter", column="day", part="quarter"),
    steps.Filter(conditions=(Condition("day", ">=", (FromColumn("live"),)),)),
)


def accept_reading(user):
    """The preview, if the file has something to settle."""
    if (dialog := user.window.findChild(ImportDialog)) and dialog.isVisible():
        user.wait()
        finish(user, dialog)


def reopen_each(user, page):
    for place, step in enumerate(user.workspace.history.project.steps):
        page.steps.list.setCurrentRow(place)
        user.press("Edit…", page)
        dialog = user.dialog(StepDialog)
        user.wait()
        assert dialog.form.step() == step
        finish(user, dialog)


def test_an_export_is_mended_by_clicks(user, opened):  # noqa: F811
    page = opened(EXPORT)
    accept_reading(user)
    finish(user, add_step(user, "Leave out duplicate rows"))

    dialog = add_step(user, "Label from several columns")
    tick(user, dialog.form.columns, "site", "id")
    finish(user, dialog)

    dialog = add_step(user, "Fill blanks down")
    tick(user, dialog.form.columns, "arm")
    user.click(dialog.ok)
    user.wait()
    assert dialog.isVisible()  # filling across subjects is never the default
    user.pick(dialog.form.within, "site_id")
    finish(user, dialog)
    assert cells(page, "arm") == ["A", "A", "", "B"]

    dialog = add_step(user, "Put in suppressed counts")
    form = dialog.form
    for box, text in {form.codes: "<5", form.low: "1", form.high: "4", form.value: "2"}.items():
        type_into(user, box, text)
    finish(user, dialog)

    dialog = add_step(user, "Year, quarter or month")
    user.pick(dialog.form.part, "quarter (1 to 4)")
    finish(user, dialog)

    dialog = add_step(user, "Filter rows")
    (line,) = dialog.form.where.rows
    for box, text in {line.column: "day", line.test: "is at least", line.values: "[live]"}.items():
        user.pick(box, text)
    finish(user, dialog)

    shown = [cells(page, name) for name in ("site_id", "quarter", "y", "y (highest)")]
    assert shown == [["N / 1", "S / 1"], ["2", "4"], ["2", "6"], ["4", "6"]]
    assert user.workspace.history.project.steps == STEPS
    reopen_each(user, page)


def test_sheets_and_files_are_stacked_and_joined_by_clicks(user, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
        pd.DataFrame({"id": [1, 2], "y": [0, 1]}).to_excel(writer, sheet_name="North", index=False)
        pd.DataFrame({"id": [3], "y": [5], "note": ["x"]}).to_excel(writer, sheet_name="South", index=False)
        pd.DataFrame({"id": [4, 3, 1], "beds": [40, 30, 10]}).to_excel(writer, sheet_name="Beds", index=False)
    (tmp_path / "east.csv").write_text("id,y\n2,1\n4,2\n")
    user.open(tmp_path / "book.xlsx")
    accept_reading(user)
    page = user.pages.data

    dialog = add_step(user, "Stack rows")
    tick(user, dialog.form.sheets, "South")
    finish(user, dialog)

    dialog = add_step(user, "Stack rows")
    choose_further_file(user, dialog, tmp_path / "east.csv")
    user.click(dialog.ok)
    user.wait()
    assert dialog.isVisible()  # a row is in both
    user.pick(dialog.form.overlap, "Leave them out")
    finish(user, dialog)

    dialog = add_step(user, "Join columns")
    user.pick(dialog.form.sheet, "Sheet “Beds”")
    user.wait()
    finish(user, dialog)
    assert cells(page, "origin") == ["North", "North", "South", "east"]
    assert cells(page, "beds") == ["10", "", "30", "40"]
    reopen_each(user, page)


def test_the_menu_is_short_and_leads_to_every_form(user, opened):  # noqa: F811
    menu = opened("id,y\n1,2\n").step_menu
    offered = {action.text() for each in (menu, *menu.findChildren(QMenu)) for action in each.actions()}
    assert {f"{form.title}…" for form in FORMS.values()} <= offered
    assert set(FORMS) == set(get_args(steps.Step))
    assert max(len(each.actions()) for each in (menu, *menu.findChildren(QMenu))) <= 8


def test_a_date_step_takes_the_last_year_of_two_digits(user, opened):  # noqa: F811
    page = opened("born,y\n25/06/35,1\n25/06/38,2\n25/06/41,0\n25/06/54,3\n")
    accept_reading(user)
    dialog = add_step(user, "Set a column's type")
    user.pick(dialog.form.kind, "Date")
    type_into(user, dialog.form.last_year, "2025")
    finish(user, dialog)
    assert user.workspace.history.project.steps == (steps.SetType(column="born", type="date", last_year=2025),)
    reopen_each(user, page)


def test_a_join_is_offered_the_column_that_holds_the_same_names(user, tmp_path):
    rows = [f"{ward},{month},{flag}" for ward in ("Ash", "Elm", "Oak") for month, flag in ((1, "yes"), (2, "no"))]
    (tmp_path / "falls.csv").write_text("ward,month,open,falls\n" + "".join(f"{row},3\n" for row in rows))
    (tmp_path / "model.csv").write_text("location,month,final,expected\n" + "".join(f"{row},2.5\n" for row in rows))
    user.open(tmp_path / "falls.csv")
    user.choices.chooser.tiles["Check predictions"].click()
    assert "in another file, join it" in user.choices.suggestion.text.text()
    dialog = add_step(user, "Join columns")
    choose_further_file(user, dialog, tmp_path / "model.csv")
    assert dialog.form.keys.chosen == {"month": "month", "ward": "location"}
    finish(user, dialog)
    assert user.choices.suggestion.text.text().endswith("“expected” as the prediction.")
