"""What the forms that read a further file share."""

from collections.abc import Mapping
from functools import partial

from poisscal_engine.core.phrases import quoted
from poisscal_engine.data import Source, describe_columns, read
from poisscal_engine.data.steps.base import refusal
from poisscal_gui import files
from poisscal_gui.data.controls import Choice
from poisscal_gui.data.forms.base import LANE, Columns, Form
from poisscal_gui.data.opening import FILE_FILTER, named_apart, open_source, preview
from poisscal_gui.widgets import button, label, row

_NOTHING = {"": "(nothing)"}


class FileForm(Form):
    """A form with a row for choosing a file. `show_columns` is called whenever the file has been read."""

    def add_file(self, title: str, name: str | None, prompt: str) -> None:
        """`name` is the file that the step being edited reads."""
        self._source: Source | None = None
        self._named, self._prompt = name, prompt
        self.file = label(name or "None chosen", "strong")
        self.reading = button("How it was read…", self._preview, role="link")
        self.reading.setEnabled(False)
        self._file_buttons = row(button("Choose the file…", self._choose_file), self.reading, None)
        self.fields.addRow(title, self.file)
        self.fields.addRow("", self._file_buttons)
        if source := next((one for one in self.setting.sources if one.name == name), None):
            self.use(source)

    def show_file_row(self, shown: bool) -> None:
        self.fields.setRowVisible(self.file, shown)
        self.fields.setRowVisible(self._file_buttons, shown)

    def source(self) -> Source | None:
        return self._source

    def show_columns(self, columns: Columns) -> None:
        raise NotImplementedError

    def use(self, source: Source) -> None:
        self.setting.jobs.start(
            LANE,
            lambda progress: describe_columns(read(source, progress).table, progress),
            partial(self._show_file, source),
            message="Reading…",
        )

    def _choose_file(self) -> None:
        if path := files.ask_open(self, self._prompt, FILE_FILTER):
            open_source(self, self.setting.jobs, path, self._adopt, LANE)

    def _preview(self) -> None:
        if self._source:
            preview(self, self.setting.jobs, self._source, self.use)

    def _adopt(self, source: Source) -> None:
        main, *others = self.setting.sources
        taken = {main.name, *(one.name for one in others if one != source and one.name != self._named)}
        self.use(named_apart(source, taken))

    def _show_file(self, source: Source, columns: Columns) -> None:
        self._source = source
        self.file.setText(source.name)
        self.reading.setEnabled(True)
        self.show_columns(columns)
        self.changed()


class KeyRows:
    """Rows of a form that pair this table's columns with those of another, which `other` names."""

    def __init__(self, form: Form, other: str, given: Mapping[str, str], fewest: int) -> None:
        self._given, self._offered, self._changed = given, False, form.changed
        self._columns: Columns = {}
        self.pairs: list[tuple[Choice, Choice]] = []
        for place in range(max(fewest, len(given))):
            title = "And also on" if place else "Match on"
            names = _NOTHING | {name: name for name in form.names()}
            here = Choice(f"{title}: this table's column", names, partial(self._pair, place))
            there = Choice(f"{title}: {other}'s column", _NOTHING, form.changed)
            self.pairs.append((here, there))
            line = row(here, label("=", wrap=False), there)
            line.setStretch(0, 1)
            line.setStretch(2, 1)
            form.fields.addRow(title, line)

    @property
    def chosen(self) -> dict[str, str]:
        """Raises a refusal if a pair is half made."""
        if half := [pair for pair in self.pairs if bool(pair[0].value) != bool(pair[1].value)]:
            raise refusal(f"Choose the column that {quoted(half[0][0].value or half[0][1].value)} is to match.")
        return {here.value: there.value for here, there in self.pairs if here.value}

    def offer(self, columns: Columns, likely: list[tuple[str, str]]) -> None:
        """The other table's columns. `likely` are the pairs to start with, if nothing is chosen yet."""
        made = [(here.value, there.value) for here, there in self.pairs if here.value and there.value in columns]
        keys = (made if self._offered else list(self._given.items())) or likely
        self._columns, self._offered = columns, True
        for (here, there), (name, other) in zip(self.pairs, keys + [("", "")] * len(self.pairs), strict=False):
            there.offer(_NOTHING | {name: name for name in columns})
            here.choose(name)
            there.choose(other)

    def _pair(self, place: int) -> None:
        """A column of the same name in the other table is the likely partner."""
        here, there = self.pairs[place]
        if not here.value or here.value in self._columns:
            there.choose(here.value)
        self._changed()
