"""Controls bound to one field each of a frozen record of options."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from poisscal_engine.core.phrases import quoted
from poisscal_engine.data import ColumnSummary
from poisscal_engine.options import declaration as kinds
from poisscal_engine.options.record import Declared, has_model, parts
from poisscal_gui.widgets import column, described, label, literal

LABEL_WIDTH = 132
ANOTHER_FILE, ITS_READING = object(), object()

Columns = Mapping[str, ColumnSummary]


@dataclass(frozen=True)
class Context:
    """What the choices on offer depend on. `files` names the project's further files."""

    spec: Any  # an `AnalysisSpec`, or that of a check of someone else's predictions
    columns: Columns
    files: tuple[str, ...] = ()

    @property
    def has_model(self) -> bool:
        return has_model(type(self.spec))


class Field(QObject):
    """The control of one declared field."""

    changed = Signal(object)
    """The value that the user chose."""

    widget: QWidget

    def __init__(self, declared: Declared) -> None:
        super().__init__()
        self.declared, self.name, self.option = declared, declared.name, declared.option
        self.title = self.option.label + (
            ", %" if isinstance(self.option, kinds.Number) and self.option.percent else ""
        )

    def show_value(self, value: Any, context: Context) -> None:
        raise NotImplementedError

    def choices(self, context: Context) -> dict[Any, str]:
        """The values on offer, each with its text."""
        match self.option:
            case kinds.Choice(names=names, capitalised=False):
                return dict(names)
            case kinds.Choice(names=names):
                return {value: name[0].upper() + name[1:] for value, name in names.items()}
            case kinds.Column(among=among) if among:
                return {name: name for name in among(context.spec)}
            case kinds.Column(kinds=allowed):
                return {name: name for name, info in context.columns.items() if info.kind in allowed}
            case kinds.Level(of=of, kinds=allowed):
                records = (getattr(context.spec, part) for part in parts(type(context.spec)))
                info = context.columns.get(next(getattr(record, of) for record in records if hasattr(record, of)))
                return {level: level for level in info.levels} if info and info.kind in allowed else {}
        return {}

    def has_choices(self, context: Context) -> bool:
        """Whether the data give this control anything to do."""
        return not isinstance(self.option, kinds.Level) or bool(self.choices(context))


class ComboBox(QComboBox):
    """A drop-down list of any values. Scrolling past it does not change it."""

    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._choices: dict[Any, str] = {}
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.activated.connect(lambda index: self.picked.emit(list(self._choices)[index]))

    def show_choices(self, choices: Mapping[Any, str], current: Any) -> None:
        """A current value that is not on offer is listed too, so that the control never misstates it."""
        choices = {**choices, current: choices.get(current, str(current))}
        if list(choices.items()) != list(self._choices.items()):
            self._choices = choices
            self.clear()
            self.addItems(list(choices.values()))
        self.setCurrentIndex(list(choices).index(current))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class LineEdit(QLineEdit):
    """A text box that leaves Export to the window, and Undo and Redo too unless it holds unconfirmed typing."""

    def event(self, event: QEvent) -> bool:
        keys = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
        if isinstance(event, QKeyEvent):
            exporting = QKeySequence(event.keyCombination()) == QKeySequence("Ctrl+E")  # "end of line" on X11
            if exporting or (any(map(event.matches, keys)) and not self.isModified()):
                return False
        return super().event(event)


class Choice(Field):
    """One of several values."""

    def __init__(self, declared: Declared) -> None:
        super().__init__(declared)
        self.widget = self.combo = described(ComboBox(), self.title, self.option.help)
        self.combo.picked.connect(self.changed)

    def show_value(self, value: Any, context: Context) -> None:
        choices, default = self.choices(context), self.declared.default
        blank = self.option.hint or ("Choose a column…" if self.option.required else "None")
        self.combo.show_choices(choices if default in choices else {default: blank} | choices, value)


class FileChoice(Choice):
    """One of the project's further files. `ANOTHER_FILE` asks for a new one, and `ITS_READING` for the preview."""

    def show_value(self, value: Any, context: Context) -> None:
        files: dict[Any, str] = {None: "None", **{name: name for name in context.files}, ANOTHER_FILE: "Open a file…"}
        if value in context.files:
            files[ITS_READING] = "How it was read…"
        self.combo.show_choices(files, value)


class Check(Field):
    """On or off."""

    def __init__(self, declared: Declared) -> None:
        super().__init__(declared)
        self.widget = self.box = described(QCheckBox(literal(self.title)), self.title, self.option.help)
        self.box.clicked.connect(lambda: self.changed.emit(self.box.isChecked()))

    def show_value(self, value: Any, context: Context) -> None:
        self.box.setChecked(value)


@dataclass(frozen=True)
class Spelling:
    """How a value is typed. `parse` raises `ValueError` with a message for the user."""

    parse: Callable[[str], Any]
    spell: Callable[[Any], str]


class Typed(Field):
    """A value typed and then confirmed with Enter or by moving on. What cannot be read is explained, and not used."""

    def __init__(self, declared: Declared) -> None:
        super().__init__(declared)
        self._spelling, self._shown = _spelling(declared), ""
        self.edit = described(LineEdit(placeholderText=self.option.hint), self.title, self.option.help)
        self.problem = label(role="bad")
        self.problem.hide()
        self.widget = described(QWidget(), self.title, self.option.help)
        self._layout = column(self.edit, self.problem, spacing=2)
        self.widget.setLayout(self._layout)
        self.edit.editingFinished.connect(self._confirm)

    def show_value(self, value: Any, context: Context) -> None:
        if (text := self._spelling.spell(value)) != self._shown:
            self._shown = text
            self.edit.setText(text)
            self.problem.hide()

    def _confirm(self) -> None:
        typed = self.edit.text().strip()
        self.edit.setText(self._shown)
        if typed == self._shown:
            return
        try:
            value = self._spelling.parse(typed)
        except ValueError as error:
            self.problem.setText(f"{quoted(typed)} was not used. {error}")
            self.problem.show()
        else:
            self.problem.hide()
            self.changed.emit(value)


class ColumnOrTyped(Typed):
    """A column from a list, or else a date or time typed under it."""

    def __init__(self, declared: Declared) -> None:
        super().__init__(declared)
        self.edit.setPlaceholderText(self.option.hint or "Or a date, such as 2024-03-01")
        self.combo = described(ComboBox(), f"{self.title}: a column", self.option.help)
        self.combo.picked.connect(self.changed)
        self._layout.insertWidget(0, self.combo)
        self.combo.stackUnder(self.edit)  # so that Tab reaches it first

    def show_value(self, value: Any, context: Context) -> None:
        columns, default = self.choices(context), self.declared.default
        self.combo.show_choices({default: "No column"} | columns, value if value in columns else default)
        super().show_value(default if value in columns else value, context)


def _spelling(field: Declared) -> Spelling:
    option = field.option
    if not isinstance(option, kinds.Number):
        return Spelling(lambda text: text or field.default, lambda value: value or "")
    if field.shape:
        return NUMBERS
    scale, optional = 100 if option.percent else 1, field.default is None
    return number(option.low * scale, option.high * scale, whole=field.item is int, optional=optional, scale=scale)


def number(
    low: float = -math.inf, high: float = math.inf, *, whole: bool = False, optional: bool = False, scale: float = 1
) -> Spelling:
    """A number from `low` to `high` as typed, stored divided by `scale`. If optional, a blank is None."""

    def parse(text: str) -> float | None:
        if optional and not text:
            return None
        value = _number(text.removesuffix("%") if scale == 100 else text)
        if not low <= value <= high or (whole and not value.is_integer()):
            span = f"from {low:g} to {high:.12g}" if high < math.inf else f"of {low:g} or more"
            raise ValueError(f"Give a {'whole ' if whole else ''}number {span}.")
        return int(value) if whole else float(f"{value / scale:.15g}")

    return Spelling(parse, lambda value: "" if value is None else f"{value * scale:.12g}")


def _number(text: str) -> float:
    if "," in text:
        raise ValueError("Write decimals with a point, no comma in thousands, and a space between numbers.")
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError("A number is needed.")
    return value


NUMBERS = Spelling(
    lambda text: tuple(_number(part) for part in re.split(r"(?:,\s|,$|[;\s])+", text) if part),
    lambda values: ", ".join(f"{value:.12g}" for value in values),
)
