"""A form of controls, each made from what a field of a record of options declares."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from poisscal_engine.core.phrases import quoted
from poisscal_engine.options import declaration as kinds
from poisscal_engine.options.record import Declared
from poisscal_gui.choices.fields import LABEL_WIDTH, Check, Choice, ColumnOrTyped, Context, Field, FileChoice, Typed
from poisscal_gui.choices.several import Groupings, NumberEach, Several
from poisscal_gui.widgets import label


def control(field: Declared) -> Field:
    """The control that suits a field's kind of option and its shape."""
    match field.option:
        case kinds.Switch():
            return Check(field)
        case kinds.File():
            return FileChoice(field)
        case kinds.Terms():
            return Groupings(field)
        case kinds.Number():
            return NumberEach(field) if field.shape is dict else Typed(field)
        case _ if field.shape:
            return Several(field)
        case kinds.ColumnOrTime():
            return ColumnOrTyped(field)
        case kinds.Text():
            return Typed(field)
    return Choice(field)


class Form(QWidget):
    """Some of the fields of one part of a specification, such as 'model' or 'answers'."""

    edited = Signal(str, object, str)
    """The part, new values for some of its fields, and the name of the change."""

    def __init__(self, part: str, fields: Sequence[Declared]) -> None:
        super().__init__()
        self.part, self._declared = part, fields
        self._layout = QFormLayout(self, horizontalSpacing=8, verticalSpacing=6)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    @cached_property
    def fields(self) -> dict[str, Field]:
        """The controls, which are made when first wanted. Made with the form, they would be restyled at each move."""
        fields = {field.name: control(field) for field in self._declared}
        for field in fields.values():
            field.changed.connect(partial(self._changed, field.name, field.title))
            if isinstance(field, Check):
                self._layout.addRow(field.widget)
                continue
            title = label(field.title)
            title.setFixedWidth(LABEL_WIDTH)
            title.setToolTip(field.widget.toolTip())
            self._layout.addRow(title, field.widget)
        self._join_tab_order()
        return fields

    def _join_tab_order(self) -> None:
        """Qt puts new widgets last. Move the controls to the form's place, which counts only if it takes focus."""
        stops = [
            widget
            for widget in self.findChildren(QWidget)
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.window() is self.window()
        ]
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for first, second in pairwise([self, *stops]):
            self.setTabOrder(first, second)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def show_options(self, context: Context) -> int:
        """Show the options that apply, and return how many of them are set. With none to show, the form hides."""
        shown = [field for field in self.fields.values() if self._applies(field, context)]
        for field in self.fields.values():
            self._layout.setRowVisible(field.widget, field in shown)
        self.setVisible(bool(shown))
        for field in shown:
            field.show_value(self._value(field, context), context)
        return sum(self._value(field, context) != field.declared.default for field in shown)

    def _applies(self, field: Field, context: Context) -> bool:
        """An option that has an effect is always shown once it is set, so that none acts unseen."""
        option, record = field.option, getattr(context.spec, self.part, None)
        if record is None or (option.model_only and not context.has_model):
            return False
        if option.needs and not option.needs.test(record):
            return False
        if self._value(field, context) != field.declared.default:
            return True
        return bool(option.offered is None or option.offered(context.spec)) and field.has_choices(context)

    def _value(self, field: Field, context: Context) -> Any:
        return getattr(getattr(context.spec, self.part), field.name)

    def _changed(self, name: str, title: str, value: Any) -> None:
        self.edited.emit(self.part, {name: value}, f"Change {quoted(title)}")
