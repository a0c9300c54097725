"""Inputs that the data dialogs share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QDialog, QHeaderView, QLineEdit, QTableView, QWidget

from poisscal_engine.data.dates import ORDER_NAMES
from poisscal_gui.widgets import button, described, row, styled

Changed = Callable[[], object]


def automatic_or(names: Mapping[Any, str]) -> dict[Any, str]:
    """Choices that begin with None, which leaves the matter to the reader."""
    return dict([(None, "Automatic"), *((value, name.capitalize()) for value, name in names.items())])


KINDS = {"number": "Number", "text": "Text", "date": "Date"}
DECIMALS = automatic_or({".": "point (1,234.5)", ",": "comma (1.234,5)"})
DATE_ORDERS = automatic_or(ORDER_NAMES)
PAUSE = 250  # milliseconds of quiet before a preview is worked out


class Choice(QComboBox):
    """A menu of values. One that is set but not offered is added, so that nothing is changed unseen."""

    def __init__(self, name: str, choices: Mapping[Any, str] | Iterable[str], changed: Changed, help: str = "") -> None:
        super().__init__()
        self._values: list[Any] = []
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)
        self.offer(choices)
        self.currentIndexChanged.connect(lambda: changed())
        described(self, name, help)

    def offer(self, choices: Mapping[Any, str] | Iterable[str]) -> None:
        texts = choices if isinstance(choices, Mapping) else {name: name for name in choices}
        blocked = self.blockSignals(True)
        self._values = list(texts)
        self.clear()
        self.addItems(list(texts.values()))
        self.blockSignals(blocked)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else ""

    def choose(self, value: Any) -> None:
        blocked = self.blockSignals(True)
        if value not in self._values:
            self._values.append(value)
            self.addItem(str(value))
        self.setCurrentIndex(self._values.index(value))
        self.blockSignals(blocked)


def text_box(name: str, changed: Changed, text: str = "", hint: str = "", help: str = "") -> QLineEdit:
    box = described(QLineEdit(text), name, help)
    box.setPlaceholderText(hint)
    box.textEdited.connect(lambda: changed())
    return box


def split_list(text: str) -> tuple[str, ...]:
    """Items are separated by semicolons, since they may hold commas."""
    return tuple(filter(None, (part.strip() for part in text.split(";"))))


def plain_table(view: QTableView, name: str) -> None:
    """Rows of one height, which Qt need not measure, and Tab leaves the table."""
    described(view, name)
    view.setTabKeyNavigation(False)
    view.setWordWrap(False)
    view.setCornerButtonEnabled(False)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 10)
    for header in (view.verticalHeader(), view.horizontalHeader()):
        header.setHighlightSections(False)


class PreviewDialog(QDialog):
    """A dialog that works out a preview shortly after each change, and accepts only what has been seen to work."""

    def __init__(self, title: str, action: str, topic: str, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("topic", topic)
        self.lane = f"data-dialog-{id(self)}"
        self.closing = False
        self.pause = QTimer(self, singleShot=True, interval=PAUSE)
        self.pause.timeout.connect(self.refresh)
        self.finished.connect(self.pause.stop)
        self.ok = styled(button(action, self._finish), "primary")
        self.ok.setDefault(True)
        self.buttons = row(None, button("Cancel", self.reject), self.ok)

    def changed(self) -> None:
        self.closing = False
        self.pause.start()

    def refresh(self) -> None:
        """Start on the preview. If it works and `closing` is set, accept."""
        raise NotImplementedError

    def _finish(self) -> None:
        self.ok.setFocus()  # ends any edit in a table's cell
        self.pause.stop()
        self.closing = True
        self.refresh()
