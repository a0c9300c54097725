"""Forms for joining and stacking another file or sheet."""

from itertools import product
from pathlib import PurePath

from poisscal_engine.core.phrases import quoted
from poisscal_engine.data import Source, describe_columns
from poisscal_engine.data.preparation import read_sheet, unread_sheets
from poisscal_engine.data.steps import Join, Stack
from poisscal_engine.data.steps.base import refusal
from poisscal_gui.data.forms.base import LANE, Columns, Setting, TickList
from poisscal_gui.data.forms.further import FileForm, KeyRows

_A_FILE = {"": "Another file"}
_OVERLAPS = {None: "Ask if there are any", "drop": "Leave them out", "keep": "Keep them"}


def _sheets(setting: Setting) -> list[str]:
    return list(unread_sheets(setting.reading)) if setting.reading else []


def likely_keys(here: Columns, there: Columns) -> list[tuple[str, str]]:
    """An id that both tables have; or else the columns of the same name, and text that is the same under two names."""
    keys = {name: name for name in here if name in there}
    if ids := [name for name in keys if there[name].unique]:
        return [(ids[0], ids[0])]
    for (name, own), (other, theirs) in product(here.items(), there.items()):
        if own.kind == theirs.kind == "text" and name not in keys and other not in keys.values():
            both, either = {*own.levels} & {*theirs.levels}, {*own.levels, *theirs.levels}
            if len(both) > max(2, len(either) / 2):  # any two yes/no columns have the same levels
                keys[name] = other
    return list(keys.items())


class JoinForm(FileForm):
    title = "Join columns"
    purpose = "Add columns from the matching row of another file or sheet. Every row here stays, and none is repeated."

    def build(self, step: Join | None) -> None:
        self._given = step = step or Join(keys={})
        self._columns: Columns = {}
        sheets = {name: f"Sheet {quoted(name)}" for name in _sheets(self.setting)}
        self.sheet = self.add_choice("Take them from", _A_FILE | sheets, step.sheet, self._show_origin)
        self.fields.setRowVisible(self.sheet, self.sheet.count() > 1)
        self.add_file("File", step.source, "Choose the file with the columns to add")
        self.keys = KeyRows(self, "the other table", step.keys, 3)
        self.columns = self.add(TickList("Columns to add", [], step.columns, self.changed))
        self.add_note("With none ticked, all are added but those matched on.")
        if step.sheet:
            self._show_origin()

    def source(self) -> Source | None:
        return None if self.sheet.value else self._source

    def step(self) -> Join:
        if not self._columns:
            raise refusal("Choose the file that has the columns to add.")
        source = self.source()
        return Join(
            source=source.name if source else None,
            sheet=self.sheet.value or None,
            keys=self.keys.chosen,
            columns=self.columns.ticked_as(self._given.columns),
        )

    def show_columns(self, columns: Columns) -> None:
        ticked = tuple(name for name in self.columns.ticked if name in columns or not self._columns)
        self._columns = columns
        self.keys.offer(columns, likely_keys(self.setting.columns, columns))
        self.columns.offer(list(columns), ticked)
        self.changed()

    def _show_origin(self) -> None:
        sheet, main = self.sheet.value, self.setting.sources[0]
        self.show_file_row(not sheet)
        self._columns = {}
        self.setting.jobs.drop(LANE)
        if sheet:
            self.setting.jobs.start(
                LANE,
                lambda progress: describe_columns(read_sheet(main, sheet).table, progress),
                self.show_columns,
                message="Reading…",
            )
        elif self._source:
            self.use(self._source)
        self.changed()


class StackForm(FileForm):
    title = "Stack rows"
    purpose = "Add the rows of another file, or of other sheets, under these. Columns are matched by name."

    def build(self, step: Stack | None) -> None:
        sheets, reading = _sheets(self.setting), self.setting.reading
        own = (reading.understood.sheet if reading and sheets else None) or PurePath(self.setting.sources[0].name).stem
        self._given = step = step or Stack(label=own)
        self.add_file("File", step.source, "Choose the file with the rows to add")
        self.sheets = self.add(TickList("Sheets of this workbook", sheets, step.sheets, self.changed))
        self.fields.setRowVisible(self.sheets, self.sheets.count() > 0)
        self.origin = self.add_text("Column for the origin", step.origin, help="It names each row's file or sheet.")
        self.label = self.add_text("Origin of these rows", step.label)
        self.overlap = self.add_choice("Rows that are here already", _OVERLAPS, step.overlap)

    def step(self) -> Stack:
        origin = self.origin.text().strip()
        self.fields.setRowVisible(self.label, origin not in self.setting.columns)
        return Stack(
            source=self._source.name if self._source else self._given.source,
            sheets=self.sheets.ticked_as(self._given.sheets),
            origin=origin,
            label=self.label.text().strip(),
            overlap=self.overlap.value,
        )

    def show_columns(self, columns: Columns) -> None:
        """They are matched by name, so there is nothing to choose."""
