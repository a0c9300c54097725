"""A table on screen. Qt's view gives it keys, scrolling and accessibility; it is painted here, in one pass."""

import math
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise

from PySide6.QtCore import QEvent, QMimeData, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QColor,
    QFocusEvent,
    QFont,
    QFontMetricsF,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QStandardItemModel,
)
from PySide6.QtWidgets import QApplication, QFrame, QHeaderView, QTableView, QToolTip, QWidget

from poisscal_engine.core.labels import natural_key
from poisscal_engine.document.blocks import Cell, Number, Table
from poisscal_engine.render.clipboard import table_html, table_text
from poisscal_engine.render.grid import Measure, fitted, has_headings, strips, wrapped
from poisscal_gui import theme, widgets
from poisscal_gui.document.blocks import COLUMN, Captioned, resized

_PAD = 8  # pixels on each side of a cell's text
_LONG = 40  # rows; a longer table scrolls under its headings…
_WINDOW = 20  # …showing this many


class TableBlock(Captioned):
    """`row_help` gives each row's tooltip, where the rows rather than the columns are the statistics."""

    moved_to = Signal(int)
    """The keyboard has moved to a cell this far down the page."""

    def __init__(self, parent: QWidget, table: Table, name: str, row_help: tuple[str, ...] = ()) -> None:
        super().__init__(parent, table.title, table.notes)
        self.table = table
        self.grid = _Grid(self, table, row_help)
        self.grid.setAccessibleName(table.title or name)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.grid.addAction("Copy table", self.to_clipboard)
        if table.sortable:
            self.grid.addAction("Sort by this column", lambda: self.sort_by(max(self.grid.currentIndex().column(), 0)))
            self.grid.horizontalHeader().sectionClicked.connect(self.sort_by)
        if has_headings(table):
            self.add_link(
                "Copy", f"Copy {table.title or name}", self.to_clipboard, "Copy this table for Word or Excel."
            )
        else:
            self.gap = 8

    def arrange(self, width: int) -> int:
        self.grid.fit(width)
        top = self.arrange_title(width, self.grid.width())
        self.grid.move(0, top)
        return self.arrange_notes(top + self.grid.height(), width)

    def stops(self) -> list[QWidget]:
        return [self.grid]

    def sort_by(self, column: int) -> None:
        """Numbers start with the highest and text with the first; a second time reverses that. Dashes stay last."""
        keyed = [(_sort_key(row[column]), row) for row in self.table.rows]
        descending = any(isinstance(row[column], Number) for row in self.table.rows)
        if self.grid.sorted_by == (column, descending):
            descending = not descending
        known = sorted((one for one in keyed if one[0]), key=lambda one: one[0], reverse=descending)
        self.table = replace(self.table, rows=(*(row for _, row in known), *(row for key, row in keyed if not key)))
        self.grid.show_sorted(self.table, column, descending)

    def to_clipboard(self) -> None:
        data = QMimeData()
        data.setHtml(table_html(self.table))
        data.setText(table_text(self.table))
        QApplication.clipboard().setMimeData(data)
        self.confirm_copy()


def _sort_key(cell: Cell) -> tuple[object, ...]:
    """Empty for an undefined number."""
    if isinstance(cell, Number):
        return () if math.isnan(cell.value) else (0, cell.value)
    return (1, natural_key(cell))


@cache
def _measure(description: str) -> Measure:
    """Widths by adding up those of characters, which is quick and errs on the wide side."""
    font = QFont()
    font.fromString(description)
    metrics = QFontMetricsF(_tabular(font))
    advance = cache(lambda char: metrics.horizontalAdvance(char))  # wrapping Qt's own method loads its signatures
    return lambda text: sum(map(advance, text))


def _tabular(font: QFont) -> QFont:
    font.setFeature(QFont.Tag("tnum"), 1)
    return font


class _Grid(QTableView):
    """The headings are painted above the viewport, and the first column stays put when the rest scroll sideways."""

    def __init__(self, parent: TableBlock, table: Table, row_help: tuple[str, ...]) -> None:
        super().__init__(parent)
        self._block, self._table, self._row_help = parent, table, row_help
        self._headed = has_headings(table)
        self._font = _tabular(resized(parent.font(), 0.96 if self._headed else 1))
        self._heading_font = resized(parent.font(), 0.9, bold=True)
        self._width = _measure(self._font.toString())
        self._heading_width = _measure(self._heading_font.toString())
        self._line = round(QFontMetricsF(self._font).height())
        self._strips = strips(table, self._width, self._heading_width)
        self._middles: list[float] = []
        self._blocks = [  # the width of each column's numbers, with their points in line
            max((self._width(text) + pad for text, pad in zip(strip.texts, strip.pads, strict=True)), default=0)
            for strip in self._strips
        ]
        self._model = QStandardItemModel(len(table.rows), len(table.columns), self)
        self._described = False
        self._room = 0
        self.sorted_by: tuple[int, bool] | None = None  # the column, and whether it descends
        self.setModel(self._model)
        self.setHorizontalHeader(_Headings(self))
        self.horizontalHeader().setVisible(self._headed)
        self.verticalHeader().hide()
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setMinimumSectionSize(0)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        if QAccessible.isActive():
            self._describe()

    def show_sorted(self, table: Table, column: int, descending: bool) -> None:
        """The same rows in another order, in the same space."""
        size, described = self.size(), self._described
        self._table, self.sorted_by, self._described = table, (column, descending), False
        self._strips = strips(table, self._width, self._heading_width)
        self.fit(self._room)
        self.resize(size)
        if described:
            self._describe()
        self.scrollToTop()
        self.viewport().update()
        self.horizontalHeader().viewport().update()

    def fit(self, room: int) -> None:
        """Take the width that the columns need, up to `room`, and the height that follows."""
        self._room = room
        rows, bar = len(self._table.rows), self.horizontalScrollBar().sizeHint().height()
        long = rows > _LONG
        needs_more = sum(strip.least + 2 * _PAD + 1 for strip in self._strips) + bar * long > COLUMN
        aim = room if needs_more else min(room, COLUMN)
        panel = fitted(self._strips, aim - bar * long, 2 * _PAD + 1, spread=self._headed)
        edges = accumulate((width + 2 * _PAD + 1 for _, width in panel), initial=0.0)
        widths = [round(right) - round(left) for left, right in pairwise(edges)]
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width)
        self._middles = [
            width - _PAD - max(self._blocks[column], *map(self._heading_width, self._lines(-1, column))) / 2
            for column, width in enumerate(widths)
        ]
        lines = [1] * rows
        for column, strip in enumerate(self._strips):
            if not strip.numeric:
                lines = [max(most, len(self._lines(row, column))) for row, most in enumerate(lines)]
        leading = 10 if self._headed else 6
        heights = [number * self._line + leading for number in lines]
        for row, height in enumerate(heights):
            self.setRowHeight(row, height)
        heading = max(len(self._lines(-1, column)) for column in range(len(widths))) * self._line + 12
        self.horizontalHeader().setFixedHeight(heading)
        wide = sum(widths) + bar * long > room
        policy = {True: Qt.ScrollBarPolicy.ScrollBarAlwaysOn, False: Qt.ScrollBarPolicy.ScrollBarAlwaysOff}
        self.setHorizontalScrollBarPolicy(policy[wide])
        self.setVerticalScrollBarPolicy(policy[long])
        body = sum(heights[: _WINDOW if long else rows])
        self.resize(min(sum(widths) + bar * long, room), heading * self._headed + body + bar * wide)

    def paintEvent(self, event: QPaintEvent) -> None:
        look, area = theme.colours(), event.rect()
        last = self.rowAt(area.bottom())
        with QPainter(self.viewport()) as painter:
            painter.setFont(self._font)
            for row in range(max(self.rowAt(area.top()), 0), len(self._table.rows) if last < 0 else last + 1):
                paper = look.stripe if row % 2 and self._headed else look.base
                self.paint_row(painter, row, self.rowViewportPosition(row), self.rowHeight(row), paper)
            if self._headed:
                painter.fillRect(0, self.viewport().height() - 1, self.viewport().width(), 1, QColor(look.border))

    def paint_row(self, painter: QPainter, row: int, top: int, height: int, paper: str) -> None:
        """Row -1 is the headings."""
        look, current = theme.colours(), self.currentIndex()
        for column in reversed(range(len(self._strips))):
            left, width = self._left(column), self.columnWidth(column)
            if left > self.width() or left + width < 0:
                continue
            cell, lines = QRectF(left, top, width, height), self._lines(row, column)
            painter.fillRect(cell, QColor(paper))
            if self.hasFocus() and (current.row(), current.column()) == (row, column) and row >= 0:
                painter.fillRect(cell, QColor(look.accent_tint))
                painter.setPen(QColor(look.accent))
                painter.drawRect(cell.adjusted(0.5, 0.5, -1.5, -1.5))
            if column == 0 and left != self.columnViewportPosition(0):
                painter.fillRect(QRectF(width - 1, top, 1, height), QColor(look.border))
            painter.setPen(QColor(look.muted if column == 0 and not self._headed else look.text))
            first = top + (5 if self._headed else 3) if row >= 0 else top + height - 6 - self._line * len(lines)
            for number, text in enumerate(lines):
                baseline = first + number * self._line + painter.fontMetrics().ascent()
                painter.drawText(QPointF(left + self.indent(row, column, text), baseline), text)
            if row < 0 and self.sorted_by and self.sorted_by[0] == column:
                x, y, rise = left + width / 2, top + 4, 1.5 if self.sorted_by[1] else -1.5
                painter.setPen(QColor(look.accent))
                painter.drawPolyline([QPointF(x - 3, y - rise), QPointF(x, y + rise), QPointF(x + 3, y - rise)])

    def indent(self, row: int, column: int, text: str) -> float:
        """Where a line starts in its cell. Numbers, with their points in line, are centred under their heading."""
        strip = self._strips[column]
        if not strip.numeric:
            return _PAD * (self._headed or column > 0)
        if row < 0:
            return self._middles[column] - self._heading_width(text) / 2
        return self._middles[column] + self._blocks[column] / 2 - strip.pads[row] - self._width(text)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()
        self.horizontalHeader().viewport().update()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            self.show_help(event, self.rowAt(event.pos().y()))
            return True
        return super().viewportEvent(event)

    def show_help(self, event: QHelpEvent, row: int) -> None:
        x = event.pos().x()
        column = 0 if 0 <= x - self._left(0) < self.columnWidth(0) else self.columnAt(x)
        QToolTip.showText(event.globalPos(), widgets.tooltip(self._help(row, column)), self)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._describe()
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._block.to_clipboard()
            return
        super().keyPressEvent(event)
        index = self.currentIndex()
        if event.isAccepted() and index.isValid():
            hidden = self._left(0) + self.columnWidth(0) - self.columnViewportPosition(index.column())
            if index.column() and hidden > 0:
                self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() - hidden)
            self._block.moved_to.emit(
                self._block.y() + self.viewport().mapTo(self._block, self.visualRect(index).center()).y()
            )

    def _left(self, column: int) -> int:
        frozen = column == 0 and self.columnWidth(0) < self.width() / 2
        return 0 if frozen else self.columnViewportPosition(column)

    def _lines(self, row: int, column: int) -> list[str]:
        strip, room = self._strips[column], self.columnWidth(column) - 2 * _PAD
        if row < 0:
            return wrapped(strip.column.title, room, self._heading_width)
        return [strip.texts[row]] if strip.numeric else wrapped(strip.texts[row], room, self._width)

    def _help(self, row: int, column: int) -> str:
        text = self._row_help[row] if self._row_help and row >= 0 else self._strips[column].column.help
        return f"{text} Click to sort.".strip() if row < 0 and self._table.sortable else text

    def _describe(self) -> None:
        """Give the model the text, which only a screen reader and the search by typing need."""
        if self._described:
            return
        self._described = True
        self._model.setHorizontalHeaderLabels([strip.column.title for strip in self._strips])
        self._model.blockSignals(True)
        for column, strip in enumerate(self._strips):
            for row, text in enumerate(strip.texts):
                values = {
                    Qt.ItemDataRole.DisplayRole: text,
                    Qt.ItemDataRole.AccessibleDescriptionRole: self._help(row, column),
                }
                self._model.setItemData(self._model.index(row, column), values)
        self._model.blockSignals(False)


class _Headings(QHeaderView):
    def __init__(self, grid: _Grid) -> None:
        super().__init__(Qt.Orientation.Horizontal, grid)
        self._grid = grid
        self.setSectionsClickable(grid._table.sortable)

    def paintEvent(self, _event: QPaintEvent) -> None:
        look = theme.colours()
        with QPainter(self.viewport()) as painter:
            painter.setFont(self._grid._heading_font)
            self._grid.paint_row(painter, -1, 0, self.height(), look.window)
            painter.fillRect(0, self.height() - 1, self.width(), 1, QColor(look.border))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            self._grid.show_help(event, -1)
            return True
        return super().viewportEvent(event)
