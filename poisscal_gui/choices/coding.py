"""How each predictor enters the model: as a line, a spline or categories, and against which reference level."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from poisscal_engine.core.phrases import quoted
from poisscal_engine.data import ColumnSummary
from poisscal_engine.options.model import ModelSpec
from poisscal_gui.choices.fields import LABEL_WIDTH, ComboBox, Context
from poisscal_gui.widgets import column, described, label

LINE, CATEGORIES = 1, 0  # any other shape is a spline's degrees of freedom
SPLINE_SIZES = (2, 3, 4, 5, 6, 8, 10)


class Coding(QWidget):
    """A line of controls for each predictor. It has the signal and methods of a `Form`."""

    edited = Signal(str, object, str)

    def __init__(self) -> None:
        super().__init__()
        self._model = ModelSpec()
        self.shapes: dict[str, ComboBox] = {}
        self.references: dict[str, ComboBox] = {}
        self._empty = label("Add a predictor first.", "muted")
        self._layout = QFormLayout(horizontalSpacing=8, verticalSpacing=6)
        self._layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.setLayout(column(self._empty, self._layout))

    def show_options(self, context: Context) -> int:
        """Show each predictor's coding, and return how many differ from the default."""
        self.setVisible(context.has_model)
        if not context.has_model:
            return 0
        model = self._model = context.spec.model
        infos = [context.columns[name] for name in model.predictors if name in context.columns]
        if [info.name for info in infos] != list(self.shapes):
            self._lay_out(infos)
        self._empty.setVisible(not infos)
        for info in infos:
            name = info.name
            categories = info.kind == "text" or name in model.categorical or name in model.reference
            shapes = {LINE: "Straight line"} | {size: f"Spline, {size} df" for size in SPLINE_SIZES}
            if info.levels or categories:
                shapes[CATEGORIES] = "Categories"
            self.shapes[name].show_choices(shapes, CATEGORIES if categories else model.splines.get(name, LINE))
            self.shapes[name].setVisible(info.kind != "text")
            levels = {None: "Against the first level"} | {level: f"Against {level}" for level in info.levels}
            self.references[name].show_choices(levels, model.reference.get(name))
            self.references[name].setVisible(categories)
        return len({*model.categorical, *model.reference, *model.splines})

    def _lay_out(self, infos: list[ColumnSummary]) -> None:
        while self._layout.rowCount():
            self._layout.removeRow(0)
        self.shapes, self.references = {}, {}
        for name in (info.name for info in infos):
            shape = self.shapes[name] = described(
                ComboBox(),
                f"Shape of {name}",
                "A straight line gives one rate ratio per unit. A spline lets the effect bend, more with more degrees "
                "of freedom (df). Categories give each value its own rate.",
            )
            reference = self.references[name] = described(
                ComboBox(), f"Reference level of {name}", "The level that each of the others is compared with."
            )
            shape.picked.connect(partial(self._shape, name))
            reference.picked.connect(partial(self._reference, name))
            title = label(name)
            title.setFixedWidth(LABEL_WIDTH)
            self._layout.addRow(title, column(shape, reference, spacing=3))

    def _shape(self, name: str, shape: int) -> None:
        model = self._model
        categorical = tuple(other for other in model.categorical if other != name)
        splines = {other: size for other, size in model.splines.items() if other != name}
        changes = {
            "categorical": (*categorical, name) if shape == CATEGORIES else categorical,
            "splines": splines | {name: shape} if shape > LINE else splines,
            "reference": {
                other: level for other, level in model.reference.items() if other != name or shape == CATEGORIES
            },
        }
        self.edited.emit("model", changes, f"Change the coding of {quoted(name)}")

    def _reference(self, name: str, level: str | None) -> None:
        model = self._model
        reference = {other: chosen for other, chosen in (model.reference | {name: level}).items() if chosen is not None}
        changes: dict[str, object] = {"reference": reference}
        if not self.shapes[name].isHidden():  # a number column stays in categories when its reference is cleared
            changes["categorical"] = tuple(dict.fromkeys((*model.categorical, name)))
        self.edited.emit("model", changes, f"Change the reference level of {quoted(name)}")
