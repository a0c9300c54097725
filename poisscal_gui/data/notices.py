"""Questions, refusals and notes about the data, with their answers as buttons."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget

from poisscal_engine.core.errors import PoisscalError
from poisscal_engine.core.notices import Notice
from poisscal_gui.widgets import button, column, described, label, row, styled

_MOST = 20
_MARKS = {"error": "✕", "warning": "⚠", "note": "ⓘ"}


class NoticeList(QScrollArea):
    """As tall as its notices need, up to `height`; hidden when there are none."""

    remedy_chosen = Signal(object)

    def __init__(self, height: int) -> None:
        super().__init__()
        self._height = height
        self._shown: object = None
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        described(self, "Notices about the data")
        self.show_notices(())

    def show_notices(self, notices: Sequence[Notice], error: PoisscalError | None = None) -> None:
        cards = [("error", Notice(error.code, str(error), remedies=error.remedies))] if error else []
        cards += [(notice.level, notice) for notice in sorted(notices, key=lambda notice: notice.level == "note")]
        if cards == self._shown:
            return
        self._shown = cards
        body = QWidget()
        rest = [label(f"{len(cards) - _MOST:,} more follow once these are settled.", "muted")] * (len(cards) > _MOST)
        self._cards = [*(self._card(*card) for card in cards[:_MOST]), *rest]
        body.setLayout(column(*self._cards, spacing=4))
        if old := self.takeWidget():
            old.deleteLater()  # one of its buttons may be in mid-click
        self.setWidget(body)
        self.setVisible(bool(cards))
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        body = self.widget()
        return QSize(0, min(self._height, max(body.heightForWidth(self.width()), 0)) if body else 0)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.updateGeometry()

    def _dismiss(self, card: QFrame) -> None:
        """Until the notices change."""
        card.hide()
        self.setVisible(not all(each.isHidden() for each in self._cards))
        self.updateGeometry()

    def _card(self, role: str, notice: Notice) -> QFrame:
        card = styled(QFrame(), role)
        text = label(f"{_MARKS[role]}  {notice.message}")
        answers = [button(remedy.label, partial(self.remedy_chosen.emit, remedy)) for remedy in notice.remedies]
        if role == "note":
            dismiss = button("×", partial(self._dismiss, card), "Hide this note.", "link")
            dismiss.setAccessibleName("Dismiss the note")
            layout = row(text, *answers, dismiss, margin=6)
            layout.setStretch(0, 1)
            card.setLayout(layout)
        else:
            card.setLayout(column(text, *([row(*answers, None)] if answers else []), spacing=6, margin=8))
        return card
