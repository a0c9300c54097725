"""The form for counting an event file into a subject file."""

from functools import partial

from poisscal_engine.data import Source, describe_columns, read
from poisscal_engine.data.steps import CountEvents
from poisscal_engine.data.steps.base import refusal
from poisscal_gui import files
from poisscal_gui.data.controls import Choice
from poisscal_gui.data.forms.base import LANE, Columns, Form
from poisscal_gui.data.forms.conditions import Conditions
from poisscal_gui.data.opening import FILE_FILTER, named_apart, open_source, preview
from poisscal_gui.widgets import button, column, label, row


class EventsForm(Form):
    title = "Count events from another file"
    purpose = "Add each subject's number of rows in a file of events. Subjects with no events get 0."

    def build(self, step: CountEvents | None) -> None:
        self._given = step = step or CountEvents(source="", keys={})
        self._source: Source | None = None
        self.file = label(step.source or "None chosen", "strong")
        self.reading = button("How it was read…", self._preview, role="link")
        self.reading.setEnabled(False)
        self.fields.addRow("Event file", self.file)
        self.fields.addRow("", row(button("Choose the file…", self._choose_file), self.reading, None))
        self.keys: list[tuple[Choice, Choice]] = []
        for place in range(max(2, len(step.keys))):
            title = "And also on" if place else "Match on"
            here = Choice(
                f"{title}: this table's column",
                {"": "(nothing)"} | {n: n for n in self.names()},
                partial(self._pair, place),
            )
            there = Choice(f"{title}: the event file's column", {}, self.changed)
            self.keys.append((here, there))
            line = row(here, label("=", wrap=False), there)
            line.setStretch(0, 1)
            line.setStretch(2, 1)
            self.fields.addRow(title, line)
        self.where: Conditions | None = None
        self._where = column()
        self.fields.addRow(label("Count only events where", "strong"))
        self.fields.addRow(self._where)
        self.name = self.add_text("New column", step.name)
        self.ignore = self.add_tick("Ignore events that match no subject", step.ignore_unmatched)
        if source := next((one for one in self.setting.sources if one.name == step.source), None):
            self._use(source)

    def source(self) -> Source | None:
        return self._source

    def step(self) -> CountEvents:
        if not self._source or not self.where:
            raise refusal("Choose the file that has a row for each event.")
        return CountEvents(
            source=self._source.name,
            keys={here.value: there.value for here, there in self.keys if here.value},
            name=self.name.text().strip(),
            conditions=self.where.conditions,
            match=self.where.match.value,
            ignore_unmatched=self.ignore.isChecked(),
        )

    def _choose_file(self) -> None:
        if path := files.ask_open(self, "Choose the file of events", FILE_FILTER):
            open_source(self, self.setting.jobs, path, self._adopt, LANE)

    def _preview(self) -> None:
        if self._source:
            preview(self, self.setting.jobs, self._source, self._use)

    def _adopt(self, source: Source) -> None:
        main, *others = self.setting.sources
        taken = {main.name, *(one.name for one in others if one != source and one.name != self._given.source)}
        self._use(named_apart(source, taken))

    def _use(self, source: Source) -> None:
        self.setting.jobs.start(
            LANE,
            lambda progress: describe_columns(read(source, progress).table, progress),
            lambda columns: self._show_events(source, columns),
            message="Reading…",
        )

    def _show_events(self, source: Source, columns: Columns) -> None:
        step = self.step() if self.where else self._given
        self._source, self._events = source, columns
        self.file.setText(source.name)
        self.reading.setEnabled(True)
        shared = [name for name, one in self.setting.columns.items() if name in columns and one.unique]
        keys = list(step.keys.items()) or [(name, name) for name in shared[:1]]
        for (here, there), (name, other) in zip(self.keys, keys + [("", "")] * len(self.keys), strict=False):
            there.offer({"": "(nothing)"} | {name: name for name in columns})
            here.choose(name)
            there.choose(other)
        if self.where:
            self.where.hide()
            self.where.deleteLater()
        self.where = Conditions(columns, self.changed, step.conditions, step.match, fewest=0)
        self._where.addWidget(self.where)
        self.changed()

    def _pair(self, place: int) -> None:
        """A column of the same name in the event file is the likely partner."""
        here, there = self.keys[place]
        if self._source and (not here.value or here.value in self._events):
            there.choose(here.value)
        self.changed()
