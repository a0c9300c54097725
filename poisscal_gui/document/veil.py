"""The look of results that are out of date."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from poisscal_gui import theme


class Veil(QWidget):
    """Lies over results that are out of date, and says so. The mouse passes through it."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.message = ""
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def paintEvent(self, _event: QPaintEvent) -> None:
        look = theme.colours()
        mist = QColor(look.base)
        mist.setAlphaF(0.62)
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), mist)
            if self.message:
                text = painter.boundingRect(QRectF(self.rect()).adjusted(40, 16, -40, 0), flags, self.message)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QColor(look.border))
                painter.setBrush(QColor(look.window))
                painter.drawRoundedRect(text.adjusted(-14, -6, 14, 6), 13, 13)
                painter.setPen(QColor(look.text))
                painter.drawText(text, flags, self.message)
