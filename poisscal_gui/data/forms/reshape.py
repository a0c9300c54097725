"""Forms for reshaping and summing rows."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from poisscal_engine.data.steps import SumRows, Visit, WideToLong
from poisscal_gui.data.controls import Choice, text_box
from poisscal_gui.data.forms.base import Form, TickList, ValueBox
from poisscal_gui.widgets import button, column, described, label, row


@dataclass
class VisitRow:
    label: QLineEdit
    exposure: ValueBox
    title: QWidget
    up: QWidget
    also: list[Choice] = field(default_factory=list)

    @property
    def widgets(self) -> list[QWidget]:
        return [self.up, self.title, self.label, self.exposure, *self.also]


class WideForm(Form):
    title = "Reshape wide to long"
    purpose = "Turn a column of counts for each visit into a row for each visit."

    def build(self, step: WideToLong | None) -> None:
        step = step or WideToLong(visits=())
        self.visits: dict[str, VisitRow] = {}
        self._also: list[QLineEdit] = []
        counts = (*(visit.column for visit in step.visits), *self.setting.suggested)
        self.counts = TickList("Columns of counts", self.names("number"), counts, self._follow_ticks)
        self.counts.setFixedHeight(7 * (self.fontMetrics().height() + 4))
        self.counts.setWrapping(True)
        self.counts.setSpacing(1)
        self.counts.setResizeMode(TickList.ResizeMode.Adjust)
        self.fields.addRow(label("Tick the columns of counts", "strong"))
        self.fields.addRow(self.counts)
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(4)
        self._grid.setHorizontalSpacing(10)
        self._headings = [label(text, "strong", wrap=False) for text in ("", "Counts in", "Visit", "Exposure")]
        self.fields.addRow(self._grid)
        more = "For a predictor that also has a column for each visit."
        also = button("Add a measurement taken at each visit", self._add_also, more, "link")
        self._fill = button("Fill exposures down", self._fill_down, "Give each blank the exposure above it.", "link")
        self.fields.addRow(row(also, None, self._fill))
        self.count = self.add_text("Name for the counts", step.count)
        self.visit = self.add_text("Name for the visit", step.visit)
        self.exposure = self.add_text("Name for the exposure", step.exposure)
        self.subject = self.add_text("Name for a new id", step.subject or "", "only if the file has no ids")
        for visit in step.visits:
            self._add_visit(visit)
        for name, columns in step.also.items():
            self._add_also(name, columns)
        for name in self.setting.suggested:
            self._add_visit(Visit(name, self._suggested_label(name)))
        self._lay_out()

    def step(self) -> WideToLong:
        lines = self.visits.values()
        visits = tuple(
            Visit(name, line.label.text().strip(), None if line.exposure.value is None else line.exposure.operand)
            for name, line in self.visits.items()
        )
        also = {
            box.text().strip(): tuple(line.also[place].value for line in lines) for place, box in enumerate(self._also)
        }
        return WideToLong(
            visits=visits,
            count=self.count.text().strip(),
            visit=self.visit.text().strip(),
            exposure=self.exposure.text().strip(),
            subject=self.subject.text().strip() or None,
            also={name: columns for name, columns in also.items() if name or any(columns)},
        )

    def _follow_ticks(self) -> None:
        ticked = self.counts.ticked
        for name in [name for name in self.visits if name not in ticked]:
            for widget in self.visits.pop(name).widgets:
                widget.hide()
                widget.deleteLater()
        for name in ticked:
            if name not in self.visits:
                self._add_visit(Visit(name, self._suggested_label(name)))
        if all(line.label.text().isdecimal() for line in self.visits.values()):
            self.visits = dict(sorted(self.visits.items(), key=lambda item: int(item[1].label.text())))
        self._lay_out()

    def _suggested_label(self, name: str) -> str:
        """The number in the column's name; 0 for a baseline."""
        digits = re.findall(r"[0-9]{1,9}", name)
        text = str(int(digits[-1])) if digits else "0" if re.search(r"(?i)base|pre", name) else name
        return name if text in (line.label.text() for line in self.visits.values()) else text

    def _add_visit(self, visit: Visit) -> None:
        name = visit.column
        self.visits[name] = line = VisitRow(
            text_box(f"Visit of {name}", self.changed, visit.label, help="A number, or a name such as Week 2."),
            ValueBox(f"Exposure of {name}", self.names("number"), self.changed, visit.exposure, "none"),
            label(name, wrap=False),
            described(button("↑", lambda: self._move_up(name), role="link"), f"Move {name} up", "Make it earlier."),
        )
        line.also = [self._also_choice(name) for _ in self._also]

    def _also_choice(self, visit: str) -> Choice:
        return Choice(f"Measurement beside {visit}", ["", *self.names()], self.changed)

    def _add_also(self, name: str = "", columns: tuple[str, ...] = ()) -> None:
        self._also.append(text_box("Name for the measurement", self.changed, name, "its name"))
        for visit, line in self.visits.items():
            line.also.append(self._also_choice(visit))
        for line, chosen in zip(self.visits.values(), columns, strict=False):
            line.also[-1].choose(chosen)
        self._lay_out()

    def _fill_down(self) -> None:
        for above, line in pairwise(self.visits.values()):
            line.exposure.setEditText(line.exposure.currentText() or above.exposure.currentText())

    def _move_up(self, name: str) -> None:
        names = list(self.visits)
        place = names.index(name)
        names.insert(max(place - 1, 0), names.pop(place))
        self.visits = {name: self.visits[name] for name in names}
        self._lay_out()

    def _lay_out(self) -> None:
        for number, widgets in enumerate([[*self._headings, *self._also], *(v.widgets for v in self.visits.values())]):
            for place, widget in enumerate(widgets):
                self._grid.removeWidget(widget)
                self._grid.addWidget(widget, number, place)
                self._grid.setColumnStretch(place, int(place > 1))
        for widget in (*self._headings, self._fill):
            widget.setVisible(bool(self.visits))
        self.changed()


class SumForm(Form):
    title = "Sum rows into counts"
    purpose = "Make one row for each group, with its sums and its number of rows. Other columns are dropped."

    def build(self, step: SumRows | None) -> None:
        step = step or SumRows(by=())
        self.by = TickList("One row for each", self.names(), step.by, self.changed)
        self.sums = TickList("Sum these", self.names("number"), step.sums, self.changed)
        self.fields.addRow(row(*(column(label(box.accessibleName(), "strong"), box) for box in (self.by, self.sums))))
        self.by.setMinimumHeight(20 * self.fontMetrics().height())
        self.rows = self.add_text("Count the rows as", step.rows or "", "no such column")

    def step(self) -> SumRows:
        return SumRows(by=self.by.ticked, sums=self.sums.ticked, rows=self.rows.text().strip() or None)
