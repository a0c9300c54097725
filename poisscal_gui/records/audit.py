"""The audit trail, newest entry first, under its state and the results that the project stores."""

from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSortFilterProxyModel, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QPlainTextEdit, QSplitter, QTableView, QWidget

from poisscal_engine.project import Project
from poisscal_engine.project.audit import Entry
from poisscal_engine.report.sections.audit import ENTRY_COLUMNS, entry_cells, entry_text, state_section
from poisscal_gui.document import DocumentView
from poisscal_gui.widgets import column, described, tooltip

Index: TypeAlias = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _Entries(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.entries: tuple[Entry, ...] = ()

    def show(self, entries: tuple[Entry, ...]) -> None:
        """A trail that has grown gains rows at the top, which leaves the selection where it was."""
        known = len(self.entries)
        if not known or entries[known - 1 : known] != self.entries[-1:]:
            self.beginResetModel()
            self.entries = entries
            self.endResetModel()
        elif len(entries) > known:
            self.beginInsertRows(_ROOT, 0, len(entries) - known - 1)
            self.entries = entries
            self.endInsertRows()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.entries)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(ENTRY_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        own = ENTRY_COLUMNS[section]
        shown: dict[int, str] = {Qt.ItemDataRole.DisplayRole: own.title, Qt.ItemDataRole.ToolTipRole: tooltip(own.help)}
        return shown.get(role)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        number = len(self.entries) - index.row()
        if role == Qt.ItemDataRole.DisplayRole:
            return entry_cells(number, self.entries[number - 1])[index.column()]
        return entry_text(self.entries[number - 1]) if role == Qt.ItemDataRole.UserRole else None


class AuditView(QWidget):
    """It does no work while it is hidden."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setProperty("topic", "projects#audit-trail")
        self._project = Project()
        self._entries = _Entries(self)
        found = QSortFilterProxyModel(
            self, filterKeyColumn=-1, filterCaseSensitivity=Qt.CaseSensitivity.CaseInsensitive
        )
        found.setSourceModel(self._entries)

        self.state = described(DocumentView(), "State of the audit trail, and stored results")
        self.search = described(QLineEdit(placeholderText="Search the entries", clearButtonEnabled=True), "Search")
        self.search.textChanged.connect(found.setFilterFixedString)
        self.table = described(QTableView(alternatingRowColors=True, showGrid=False, wordWrap=False), "Audit entries")
        self.table.setModel(found)
        self.table.setTabKeyNavigation(False)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.table.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for place, widest in enumerate(("00000", "0000-00-00 00:00:00", "n" * 12, "Model change")):
            header.resizeSection(place, self.fontMetrics().horizontalAdvance(widest) + 24)
        self.detail = described(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "The chosen entry in full")
        self.detail.setPlaceholderText("Choose an entry to see it in full, with its hashes.")
        self.detail.setFixedHeight(5 * self.fontMetrics().lineSpacing())
        self.table.selectionModel().currentChanged.connect(self._show_entry)
        found.modelReset.connect(self.detail.clear)

        entries = QWidget()
        entries.setLayout(column(self.search, self.table, self.detail, margin=12))
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.state)
        splitter.addWidget(entries)
        splitter.setSizes([270, 350])
        self.setLayout(column(splitter))

    def show_trail(self, project: Project) -> None:
        self._project = project
        if self.isVisible():
            self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        super().showEvent(event)

    def _refresh(self) -> None:
        self._entries.show(self._project.trail.entries)
        if (sections := (state_section(self._project),)) != self.state.sections:
            self.state.set_sections(sections)

    def _show_entry(self, index: QModelIndex) -> None:
        self.detail.setPlainText(index.data(Qt.ItemDataRole.UserRole) or "")
