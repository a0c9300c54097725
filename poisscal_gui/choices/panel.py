"""All the choices for one analysis, in one scrolling column. Those of the page in view come first."""

from msgspec.structs import asdict
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from poisscal_engine.phrases import listed, quoted
from poisscal_engine.report.sections.model import model_sentence
from poisscal_gui.choices import answer_options, calibration_options, model_options
from poisscal_gui.choices.coding import Coding
from poisscal_gui.choices.fields import Context, Field, Form
from poisscal_gui.choices.fold import Fold
from poisscal_gui.choices.variables import Variables
from poisscal_gui.widgets import button, column, described, label, row, styled

MINIMUM_WIDTH = 400


class Suggestion(QFrame):
    """Likely roles, which take effect only if the user confirms them."""

    confirmed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._roles: dict[str, str] = {}
        self._dismissed: dict[str, str] = {}
        self.text = label()
        self.confirm = button("Use these", lambda: self.confirmed.emit(self._roles), "Fill in these roles.", "primary")
        self.dismiss = button("I'll choose", self._dismiss, "Hide the suggestion.")
        styled(self, "note").setLayout(column(self.text, row(self.confirm, self.dismiss, None), margin=10))

    def offer(self, roles: dict[str, str]) -> None:
        """Show the roles, unless there are none or they have been turned down."""
        self._roles = roles
        self.text.setText(f"Likely roles: {listed([f'{quoted(name)} as the {role}' for role, name in roles.items()])}.")
        self.setVisible(bool(roles) and roles is not self._dismissed)

    def _dismiss(self) -> None:
        self._dismissed = self._roles
        self.hide()


class ChoicesPanel(QScrollArea):
    """Shows a specification, and emits the changes that the user asks for."""

    edited = Signal(str, object, str)
    """A part of the specification, new values for some of its fields, and the name of the change."""

    def __init__(self, verifying: QWidget) -> None:
        super().__init__(widgetResizable=True, frameShape=QFrame.Shape.NoFrame, minimumWidth=MINIMUM_WIDTH)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.folds: dict[str, Fold] = {}
        self._forms: dict[Fold, tuple[Form | Coding, ...]] = {}
        self._page = ""
        self.suggestion, self.variables, self.coding = Suggestion(), Variables(), Coding()
        self.sentence = described(label(role="muted"), "The model in words")
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.correlation = Form("model", model_options.correlation_fields())
        self.correlation.setProperty("topic", "guide#choose-the-working-correlation")
        self.model = QWidget()
        self.model.setLayout(column(self.suggestion, self.variables, self.correlation, self.sentence))
        self.model.setContentsMargins(0, 6, 0, 8)

        self.verifying = Fold("Verification", verifying, "How R checks the fit.", "verification", opened=True)
        self._fold(
            "Someone else's predictions",
            "The columns that hold what happened and what was predicted.",
            "guide#check-someone-elses-predictions",
            Form("predictions", calibration_options.supplied_fields()),
        ).heading.setChecked(True)
        self.calibrating = self._fold(
            "Calibration",
            "How predictions are compared with what happened.",
            "calibration",
            Form("calibration", calibration_options.calibration_fields()),
        )
        self.calibrating.heading.setChecked(True)
        first = list(self.folds.values())
        self._add_model_folds()
        page = QWidget()
        rest = list(self.folds.values())[len(first) :]
        page.setLayout(column(self.verifying, *first, self.model, *rest, None, spacing=0))
        page.setContentsMargins(12, 4, 12, 8)
        self.setWidget(page)

        self.correlation.edited.connect(self.edited)
        self.variables.edited.connect(lambda model, name: self.edited.emit("model", asdict(model), name))
        self.suggestion.confirmed.connect(lambda roles: self.edited.emit("model", roles, "Use the suggested roles"))

    def field(self, name: str, part: str = "model") -> Field:
        """The control of one field of the specification."""
        forms = [
            self.correlation,
            *(form for forms in self._forms.values() for form in forms if isinstance(form, Form)),
        ]
        return next(form.fields[name] for form in forms if form.part == part and name in form.fields)

    def find_column(self) -> None:
        self.ensureWidgetVisible(self.variables.search)
        self.variables.search.setFocus()
        self.variables.search.selectAll()

    def show_choices(self, context: Context, suggested: dict[str, str], page: str) -> None:
        """Show a specification, with the options of `page` on top."""
        self.model.setVisible(context.has_model)
        self.verifying.setVisible(context.has_model and page == "verification")
        for fold, forms in self._forms.items():
            applies = hasattr(context.spec, forms[0].part)
            fold.setVisible(
                applies and (fold is not self.calibrating or page == "calibration" or not context.has_model)
            )
            if applies:
                fold.set_changed(sum(form.show_options(context) for form in forms))
        if context.has_model:
            model = context.spec.model
            self.suggestion.offer({} if model.count or model.cluster or model.time or model.exposure else suggested)
            self.variables.show_model(model, context.columns)
            self.correlation.show_options(context)
            self.sentence.setText(model_sentence(model))
        if page != self._page:
            self._page = page
            self.verticalScrollBar().setValue(0)

    def _add_model_folds(self) -> None:
        self._fold(
            "Predictor coding",
            "Reference levels, splines, and numbers as categories.",
            "guide#code-a-predictor",
            self.coding,
        )
        self._fold(
            "Errors, variance and weights",
            "Standard errors, the confidence level, the variance, weights, and other packages' conventions.",
            "methods#standard-errors",
            Form("model", model_options.inference_fields()),
        )
        self._fold(
            "Adjusted rates",
            "Rates by group, their unit, and the ratios between them.",
            "guide#report-rates-by-group",
            Form("answers", answer_options.rate_fields()),
        )
        self._fold(
            "Tests and comparisons",
            "Score tests, and other correlations or predictors beside this model.",
            "guide#compare-models",
            Form("answers", answer_options.comparison_fields()),
        )
        self._fold(
            "Clusters",
            "Influence, a look inside one cluster, and leaving clusters out.",
            "guide#find-influential-clusters",
            Form("answers", answer_options.cluster_fields()),
            Form("model", answer_options.leaving_fields()),
        )
        self._fold(
            "Predictions",
            "Predictions with intervals, for these rows or a new file.",
            "guide#predict",
            Form("answers", answer_options.prediction_fields()),
        )

    def _fold(self, title: str, help: str, topic: str, *forms: Form | Coding) -> Fold:
        body = QWidget()
        body.setLayout(column(*forms, spacing=6))
        fold = self.folds[title] = Fold(title, body, help, topic)
        self._forms[fold] = forms
        for form in forms:
            form.edited.connect(self.edited)
        fold.heading.clicked.connect(lambda: self._bring_into_view(fold))
        return fold

    def _bring_into_view(self, fold: Fold) -> None:
        """Once the column has grown to hold the opened fold."""
        QTimer.singleShot(30, self, lambda: self.ensureWidgetVisible(fold, 0, 0))
