"""The searchable columns, beside a box for each role."""

import sys
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QMenu, QPushButton, QWidget

from poisscal_engine.core.phrases import listed, quoted
from poisscal_engine.options.model import ModelSpec, Term
from poisscal_gui.choices import roles
from poisscal_gui.choices.fields import Columns, LineEdit
from poisscal_gui.choices.lists import Entry, EntryList
from poisscal_gui.choices.questions import BEFORE_AFTER, GROUPS, MODEL, UNITS, Question
from poisscal_gui.choices.roles import CLUSTER, COUNT, PREDICTORS, ROLES, TIME, Role
from poisscal_gui.widgets import button, column, described, label, row

TAGS = {"number": "123", "text": "Abc", "date": "Date"}
MOST_LISTED = 1_000
MOST_TERMS_SHOWN = 9
SUBJECTS = tuple(question.subject for question in (GROUPS, UNITS) if question.subject)

_ADDING_CLICK = "⌘-click" if sys.platform == "darwin" else "Ctrl+click"  # on macOS, Ctrl+click is a right-click


class Variables(QWidget):
    """Shows the roles of a model, and emits the model that the user asks for."""

    edited = Signal(object, str)
    """The new `ModelSpec`, and the name of the change."""
    subject_chosen = Signal(object)
    """The column for the question's own box, or None."""

    def __init__(self) -> None:
        super().__init__()
        self._model = ModelSpec()
        self._question = MODEL
        self._subject: str | None = None
        self._titles: dict[Role, QLabel] = {}
        self._columns: Columns = {}
        self._rows_stand_alone = False
        self.setProperty("topic", "guide#choose-the-model")
        self.search = LineEdit(placeholderText="Search columns", clearButtonEnabled=True)
        described(self.search, "Search columns", "Type part of a name to narrow the list. Enter moves to the list.")
        self.available = EntryList("No columns", lambda _source: True)
        described(
            self.available,
            "Columns",
            "Drag a column into a box, or select it and press the box's arrow. A double-click or Enter fills Count, "
            "then any Cluster, then Predictors.",
        )
        self.objection = label(role="caution")
        self.objection.hide()
        self.interaction = button(
            "Add interaction",
            self._interact,
            f"Select two or more predictors ({_ADDING_CLICK}) to let the effect of each depend on the others.",
            "link",
        )
        self.boxes: dict[Role, EntryList] = {}
        self.arrows: dict[Role, QPushButton] = {}
        grid = QGridLayout(horizontalSpacing=5, verticalSpacing=2)
        for index, role in enumerate((COUNT, *SUBJECTS, *ROLES[1:])):
            self._add_box(grid, 2 * index, role)
        grid.addWidget(self.interaction, 2 * len(self.boxes), 1, Qt.AlignmentFlag.AlignLeft)
        sides = row(column(self.search, self.available, spacing=5), grid, spacing=5)
        sides.setStretch(0, 4)
        sides.setStretch(1, 5)
        self.setLayout(column(sides, self.objection, spacing=4))

        self.search.textChanged.connect(self._list_columns)
        self.search.textEdited.connect(lambda: self.search.setModified(False))
        self.search.returnPressed.connect(self._enter_list)
        self.available.chosen.connect(self._place)
        self.available.dropped.connect(self._remove)
        self.available.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.available.customContextMenuRequested.connect(self._offer_roles)
        for view in (self.available, *self.boxes.values()):
            view.itemSelectionChanged.connect(partial(self._selection_changed, view))

    def show_question(self, question: Question, subject: str | None, model: ModelSpec, everything: bool) -> None:
        """Show the boxes that the question needs and any that are filled, or `everything`. Call `show_model` next."""
        self._question, self._subject = question, subject
        for role, box in self.boxes.items():
            needed = role in ROLES and bool(everything or role in question.boxes or roles.held(model, role))
            for widget in (self._titles[role], self.arrows[role], box):
                widget.setVisible(needed or role is question.subject)
        self._titles[PREDICTORS].setText(question.predictors)
        self.boxes[PREDICTORS].hint = PREDICTORS.hint if question.predictors == PREDICTORS.title else "Optional: age…"
        self.boxes[TIME].hint = "Date or period" if question is BEFORE_AFTER else TIME.hint
        self.interaction.setVisible(everything)

    def show_model(self, model: ModelSpec, columns: Columns, rows_stand_alone: bool = False) -> None:
        """Show which column has which role. `rows_stand_alone` says that an empty Cluster box is meant to be."""
        if (model, columns) != (self._model, self._columns):
            self.objection.hide()
        self._model, self._columns, self._rows_stand_alone = model, columns, rows_stand_alone
        alone = "None: one series" if model.intervention else "None: each row stands alone"
        self.boxes[CLUSTER].hint = alone if rows_stand_alone else CLUSTER.hint
        self.boxes[CLUSTER].viewport().update()
        self._list_columns()
        for role, box in self.boxes.items():
            box.show_entries([self._entry(term, self._coding(term, role)) for term in self._held(role)])
        terms = self.boxes[PREDICTORS]
        terms.setFixedHeight(
            min(max(terms.count() + 1, 4 if self._question is MODEL else 2), MOST_TERMS_SHOWN) * terms.row_height + 2
        )
        self._enable()

    def _held(self, role: Role) -> tuple[Term, ...]:
        """The groups are a predictor, but stand only in their own box."""
        own = ((self._subject,),) if self._subject else ()
        if role in SUBJECTS:
            return own if role is self._question.subject else ()
        hidden = own if role is PREDICTORS and self._question is GROUPS else ()
        return tuple(term for term in roles.held(self._model, role) if term not in hidden)

    def _add_box(self, grid: QGridLayout, line: int, role: Role) -> None:
        arrow = button("→", lambda: self._give(role, self.available), f"Use the selection as {role.title.lower()}.")
        arrow.setAccessibleName(f"Use as {role.title.lower()}")
        arrow.setStyleSheet("padding: 0")
        box = EntryList(role.hint, lambda source: not self._objection(role, source), removable=True)
        described(box, role.title, f"{role.help} Delete removes the selection.")
        box.dropped.connect(lambda source: self._give(role, source))
        box.chosen.connect(lambda: self._remove(box))
        arrow.setFixedSize(26, box.row_height + 2)
        if role is not PREDICTORS:
            box.setFixedHeight(box.row_height + 2)
            box.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        title = described(label(role.title, "strong", wrap=False), role.title, role.help)
        title.setContentsMargins(0, 3 if line else 0, 0, 0)
        grid.addWidget(title, line, 1)
        grid.addWidget(arrow, line + 1, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(box, line + 1, 1)
        self.boxes[role], self.arrows[role], self._titles[role] = box, arrow, title

    def _entry(self, term: Term, note: str) -> Entry:
        if len(term) > 1:
            return Entry(term, "a×b", "An interaction")
        if info := self._columns.get(term[0]):
            return Entry(term, TAGS[info.kind], info.summary, "? see Data" if info.in_doubt else note)
        return Entry(term, "?", "The data have no column of this name", "missing" if self._columns else "")

    def _coding(self, term: Term, role: Role) -> str:
        if role not in (PREDICTORS, GROUPS.subject):
            return f"= {self._model.event}" if role is COUNT and self._model.event is not None else ""
        if term[0] in self._model.splines:
            return "spline"
        if term[0] in self._model.reference:
            return f"vs {self._model.reference[term[0]]}"
        return "categories" if term[0] in self._model.categorical else ""

    def _list_columns(self) -> None:
        words, used = self.search.text().casefold(), {*self._model.columns, self._model.intervention}
        names = [name for name in self._columns if words in name.casefold()]
        cut = f"Search: {len(names):,} columns, {MOST_LISTED:,} listed"
        self.search.setPlaceholderText(cut if len(names) > MOST_LISTED else "Search columns")
        self.available.hint = "No match" if words else "No columns"
        self.available.show_entries([self._entry((name,), "✓" if name in used else "") for name in names[:MOST_LISTED]])

    def _enter_list(self) -> None:
        self.available.setCurrentRow(0)
        self.available.setFocus()

    def _selection_changed(self, view: EntryList) -> None:
        """One list at a time has a selection, so that it is plain what a button will act on."""
        if view.selectedIndexes():
            for other in (self.available, *self.boxes.values()):
                if other is not view:
                    other.clearSelection()
        self._enable()

    def _enable(self) -> None:
        for role, arrow in self.arrows.items():
            arrow.setEnabled(bool(self.available.selectedIndexes()))
            arrow.setAccessibleDescription(self._objection(role, self.available))
        self.interaction.setEnabled(len(self._model.predictors) > 1 or len(self._interacting()) > 1)

    def _objection(self, role: Role, source: EntryList) -> str:
        terms = source.selected()
        if not terms or any(len(term) > 1 or term[0] not in self._columns for term in terms):
            return "Select a column first."
        if len(terms) > 1 and role is not PREDICTORS:
            return f"{role.title} takes one column."
        model = self._without_selection(source)
        if role in SUBJECTS:
            if terms[0][0] in (model.count, model.exposure):
                return f"{quoted(terms[0][0])} already has a role, as the count or the exposure."
            role = PREDICTORS if role is GROUPS.subject else CLUSTER
        return next(filter(None, (roles.objection(model, role, self._columns[name]) for (name,) in terms)), "")

    def _without_selection(self, source: EntryList) -> ModelSpec:
        role = next((role for role, box in self.boxes.items() if box is source), None)
        return roles.taken(self._model, role, source.selected()) if role and role in ROLES else self._model

    def _object(self, reason: str) -> bool:
        self.objection.setText(reason)
        self.objection.setVisible(bool(reason))
        return bool(reason)

    def _give(self, role: Role, source: EntryList) -> None:
        if not self._object(self._objection(role, source)):
            names = [name for (name,) in source.selected()]
            if role in SUBJECTS:
                self.subject_chosen.emit(names[0])
                return
            model = roles.given(self._without_selection(source), role, names)
            title = "a predictor" if role is PREDICTORS else f"the {role.title.lower()}"
            self.edited.emit(model, f"Use {listed([quoted(name) for name in names])} as {title}")

    def _place(self) -> None:
        if terms := self.available.selected():
            first = self._columns[terms[0][0]]
            role = roles.natural_role(self._model, first, self._rows_stand_alone) if len(terms) == 1 else PREDICTORS
            if role is not COUNT and len(terms) == 1 and first.name not in self._model.columns:
                role = self._awaited() or role
            if (self._model.cluster,) in terms and self._question is UNITS and not self._subject:
                self.subject_chosen.emit(self._model.cluster)
            elif (self._model.cluster,) in terms:  # a second double-click is more often a slip than a wish
                self._object(
                    f"{quoted(self._model.cluster)} is the cluster. To make it a predictor too, use the arrow."
                )
            else:
                self._give(role, self.available)

    def _awaited(self) -> Role | None:
        """The empty box without which the question has no answer."""
        if self._question is BEFORE_AFTER:
            return None if self._model.time else TIME
        return None if self._subject else self._question.subject

    def _remove(self, box: EntryList) -> None:
        if any(box is self.boxes[role] for role in SUBJECTS):
            self.subject_chosen.emit(None)
            return
        names = listed([quoted(" × ".join(term)) for term in box.selected()])
        self.edited.emit(self._without_selection(box), f"Remove {names}")

    def _interacting(self) -> list[str]:
        terms = self.available.selected() or self.boxes[PREDICTORS].selected()
        return list(dict.fromkeys(name for term in terms for name in term if name in self._columns))

    def _interact(self) -> None:
        names = self._interacting()
        if len(names) < 2 and len(self._model.predictors) == 2:
            names = [name for name in self._model.predictors if name in self._columns]
        reasons = [roles.objection(self._model, PREDICTORS, self._columns[name]) for name in names]
        if not 2 <= len(names) <= roles.MOST_IN_INTERACTION:
            reasons.append(f"First select 2 to {roles.MOST_IN_INTERACTION} predictors, with {_ADDING_CLICK}.")
        if not self._object(next(filter(None, reasons), "")):
            self.edited.emit(roles.with_interaction(self._model, names), f"Add {quoted(' × '.join(names))}")

    def _offer_roles(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for role in (role for role, box in self.boxes.items() if not box.isHidden()):
            action = menu.addAction(f"Use as &{role.title.lower()}", partial(self._give, role, self.available))
            action.setEnabled(not self._objection(role, self.available))
        menu.addAction("Add &interaction", self._interact).setEnabled(len(self._interacting()) > 1)
        menu.popup(self.available.viewport().mapToGlobal(point))
