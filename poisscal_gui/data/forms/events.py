"""The form for counting an event file into a subject file."""

from poisscal_engine.data.steps import CountEvents
from poisscal_engine.data.steps.base import refusal
from poisscal_gui.data.forms.base import Columns
from poisscal_gui.data.forms.conditions import Conditions
from poisscal_gui.data.forms.further import FileForm, KeyRows
from poisscal_gui.widgets import column, label


class EventsForm(FileForm):
    title = "Count events from another file"
    purpose = "Add each subject's number of rows in a file of events. Subjects with no events get 0."

    def build(self, step: CountEvents | None) -> None:
        self._given = step = step or CountEvents(source="", keys={})
        self.add_file("Event file", step.source, "Choose the file of events")
        self.keys = KeyRows(self, "the event file", step.keys, 2)
        self.where: Conditions | None = None
        self._where = column()
        self.fields.addRow(label("Count only events where", "strong"))
        self.fields.addRow(self._where)
        self.name = self.add_text("New column", step.name)
        self.ignore = self.add_tick("Ignore events that match no subject", step.ignore_unmatched)

    def step(self) -> CountEvents:
        if not self._source or not self.where:
            raise refusal("Choose the file that has a row for each event.")
        return CountEvents(
            source=self._source.name,
            keys=self.keys.chosen,
            name=self.name.text().strip(),
            conditions=self.where.conditions,
            match=self.where.match.value,
            ignore_unmatched=self.ignore.isChecked(),
        )

    def show_columns(self, columns: Columns) -> None:
        shared = [(name, name) for name, one in self.setting.columns.items() if name in columns and one.unique]
        self.keys.offer(columns, shared[:1])
        conditions, match = self._given.conditions, self._given.match
        if self.where:
            conditions, match = self.where.conditions, self.where.match.value
            self.where.hide()
            self.where.deleteLater()
        self.where = Conditions(columns, self.changed, conditions, match, fewest=0)
        self._where.addWidget(self.where)
