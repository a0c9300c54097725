"""The open project: choices on the left, live results on the right."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from PySide6.QtCore import QByteArray, Qt, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QApplication, QInputDialog, QLineEdit, QMenu, QSplitter, QWidget

from poisscal_engine.analyses import ANALYSES
from poisscal_engine.analyses.specification import AnalysisSpec
from poisscal_engine.core.errors import PoisscalError
from poisscal_engine.core.notices import Remedy
from poisscal_engine.core.phrases import quoted
from poisscal_engine.data import Source
from poisscal_engine.document.presentation import Presentation
from poisscal_engine.project import Export, Project
from poisscal_gui import files, settings, states
from poisscal_gui.choices import questions
from poisscal_gui.choices.fields import ANOTHER_FILE, ITS_READING, ComboBox, Context
from poisscal_gui.choices.form import Form
from poisscal_gui.choices.likely import likely_prediction
from poisscal_gui.choices.panel import ChoicesPanel
from poisscal_gui.choices.questions import Question
from poisscal_gui.comparing import Comparing
from poisscal_gui.data import FILE_FILTER, DataPage, open_source, preview
from poisscal_gui.edits import Edits
from poisscal_gui.history import History
from poisscal_gui.jobs import Jobs
from poisscal_gui.live import CHEAP_SECONDS, Live
from poisscal_gui.pages import Pages
from poisscal_gui.propose import with_proposals, with_roles
from poisscal_gui.records import CodeDialog, ExportDialog, PresentationDialog
from poisscal_gui.records.update import UpdateDialog
from poisscal_gui.verifying import Badge, Verifying
from poisscal_gui.widgets import button, column, described, literal, row, rule

CHOICES_WIDTH = 430
FURTHER_FILE = "further-file"
SHOWN_IN = {name: kind.key for kind in ANALYSES if kind.key != kind.page for name in kind.options.__struct_fields__}
"""The section that each option affects, to which its page then scrolls, unless that section is the page itself."""


class Workspace(QSplitter):
    """Shows the history's project, and turns what the user asks for into edits of it."""

    changed = Signal()
    exported = Signal(object)
    """The `Export` of a file that has been written."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=1)
        self._jobs = jobs
        self.history = History(self)
        self.live = Live(self.history, jobs)
        self.comparing = Comparing(self.history, self.live, jobs)
        self.edits = Edits(self.history)
        self._export_for: object = None
        self._section_to_show = ""
        self._columns: tuple[int, Any] = 0, {}

    def build(self) -> Iterator[None]:
        """Make the widgets, pausing often so that the window goes on answering. Nothing else works until it ends."""
        self.analyses = described(ComboBox(), "Analysis", "The analysis in view.", "guide#compare-models")
        self.question = described(ComboBox(), "Question", "What this analysis asks.", "guide#choose-a-question")
        duplicate = button("Duplicate", self.edits.duplicate, "Copy this analysis, to change and compare (Ctrl+D).")
        self.verifying = Verifying(self.live)
        yield
        self.choices = ChoicesPanel(self.verifying)
        yield
        data = DataPage(self._jobs)
        yield
        self.badge = Badge()
        self.export_button = button("Export report…", self.export, "PDF, Word, Excel or HTML (Ctrl+E).", "primary")
        self.export_button.setProperty("topic", "guide#export-a-report")
        self.pages = Pages(self.history, self.live, self.comparing, data, self.badge, self.export_button)
        yield
        top = row(self.analyses, self.question, duplicate, spacing=6)
        top.setStretch(0, 4)
        top.setStretch(1, 5)
        top.setContentsMargins(12, 6, 12, 6)
        left = QWidget()
        left.setLayout(column(top, rule(), self.choices, spacing=0))
        self.addWidget(left)
        yield
        self.addWidget(self.pages)
        self.setStretchFactor(1, 1)
        self.setSizes([CHOICES_WIDTH, 2 * CHOICES_WIDTH])
        self.restoreState(QByteArray(settings.load().splitter))
        for form in self.choices.findChildren(Form):
            yield
            for field in form.fields.values():
                field.widget.ensurePolished()
        for part in (self.choices, self.pages):
            yield
            part.ensurePolished()
        self._connect()

    def _connect(self) -> None:
        self.analyses.picked.connect(self.history.view)
        self.badge.clicked.connect(lambda: self.pages.turn_to("verification"))
        self.choices.edited.connect(self._edit)
        self.question.picked.connect(lambda title: self.ask(questions.QUESTIONS[title]) if title else None)
        self.choices.chooser.chosen.connect(self.ask)
        self.choices.supplied_asked.connect(
            lambda supplied: self.ask(self.edits.question or questions.PREDICTIONS, supplied)
        )
        self.choices.suggestion.confirmed.connect(lambda roles: self._cast(roles, "Use the suggested roles"))
        self.choices.variables.subject_chosen.connect(self._choose_subject)
        self.choices.all_options.clicked.connect(self._show)
        self.choices.suggestion.reshape_asked.connect(self.pages.data.reshape)
        self.pages.data.source_changed.connect(self._use_source)
        self.pages.data.steps_changed.connect(self.edits.set_steps)
        for view in self.pages.views.values():
            view.remedy_chosen.connect(self._remedy)
            view.cluster_chosen.connect(self._offer_cluster)
            view.figure_saved.connect(
                lambda title, path: self._exported(Export.of(f"the figure {quoted(title)}", path))
            )
        for signal in (self.live.changed, self.comparing.changed, self.pages.turned):
            signal.connect(self._show)

    @property
    def complete(self) -> bool:
        """Whether the analysis in view has its required columns."""
        return self.edits.spec.is_complete

    @property
    def exportable(self) -> bool:
        """Whether there is a complete result, or one on its way, that answers the question."""
        if self.history.project.analyses and questions.awaited(self.edits.question, self.edits.spec):
            return False
        return bool(self.live.result and self.live.result.record) or (self.live.fitting and self.complete)

    def ask(self, question: Question, supplied: bool | None = None) -> None:
        """Turn the analysis in view to a question. Unless `supplied` says otherwise, a model that is begun is kept."""
        spec, first = self.edits.spec, self.edits.question is None
        if supplied is None:
            in_file = question is questions.PREDICTIONS or bool(likely_prediction(self._columns[1]))
            supplied = question in questions.WITHOUT_A_MODEL and (
                not spec.model_to_fit or (in_file and not spec.is_complete)
            )
        self.edits.ask(question, supplied)
        self.pages.turn_to(self.pages.main if self.complete else "data")
        if first:
            (
                self.choices.field("count", "predictions").widget if supplied else self.choices.variables.search
            ).setFocus()

    def confirm_typing(self) -> None:
        """Take a value that is still being typed, as moving on from its box would."""
        if isinstance(focus := QApplication.focusWidget(), QLineEdit) and self.isAncestorOf(focus):
            focus.editingFinished.emit()

    def export(self) -> None:
        """Open the export dialog, once the results and a quick verdict that are on their way have come."""
        self._export_for = self._in_view()
        self._show()

    def edit_presentation(self) -> None:
        result = self.live.result
        sections = [section for page in result.pages.values() for section in page] if result else []
        dialog = PresentationDialog(
            self, self.history.project.presentation, result.outcome if result else None, sections
        )
        dialog.chosen.connect(self._present)
        dialog.open()

    def show_code(self) -> None:
        dialog = CodeDialog(self, self._jobs, self.history.project, self.history.name)
        dialog.exported.connect(self._exported)
        dialog.open()

    def verify(self) -> None:
        self.pages.turn_to("verification")
        self.live.verify()

    def cancel(self) -> None:
        self._export_for = None
        self.live.cancel()

    def rename(self) -> None:
        dialog = QInputDialog(self, windowTitle="Rename the analysis")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setLabelText("Name")
        dialog.setTextValue(self.history.name)
        dialog.textValueSelected.connect(self._rename)
        dialog.open()

    def begin(self, project: Project) -> None:
        """Turn to other work: to its results if it has a model, or else to its rows."""
        self.cancel()  # a file that was still being read for the old work must not land in the new
        complete_first = sorted(project.analyses, key=lambda name: not project.analyses[name].is_complete)
        posed = {name: questions.question_of(spec) for name, spec in project.analyses.items()}
        self.choices.suggestion.forget()
        self.history.begin(project, next(iter(complete_first), ""), {n: own.title for n, own in posed.items() if own})
        if not project.analyses:
            return
        self.choices.variables.search.clear()
        self.pages.turn_to(self.pages.main if self.complete else "data")
        choosing = self.choices.variables.search if self.edits.question else self.choices.chooser
        (self.pages.views[self.pages.main] if self.complete else choosing).setFocus()

    def switch_side(self) -> None:
        (self.analyses if self.pages.isAncestorOf(QApplication.focusWidget() or self) else self.pages.tabs).setFocus()

    def _offer_cluster(self, cluster: str) -> None:
        spec, name = self.edits.spec, f"cluster {quoted(cluster)}"
        assert isinstance(spec, AnalysisSpec)
        leaving = {"without_clusters": (*spec.model.without_clusters, cluster)}

        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(f"Show the &rows of {literal(name)}", partial(self.pages.show_rows, cluster))
        menu.addAction(
            "Look &inside it", partial(self._edit, "answers", {"inside_cluster": cluster}, f"Look inside {name}")
        )
        menu.addAction("&Leave it out of the model", partial(self.edits.change, "model", leaving, f"Leave out {name}"))
        menu.popup(QCursor.pos())

    def _rename(self, name: str) -> None:
        try:
            self.edits.rename(name.strip())
        except PoisscalError as refusal:
            self._jobs.refused.emit(refusal)

    def _edit(self, part: str, changes: Mapping[str, Any], description: str) -> None:
        field = next((name for name, value in changes.items() if value in (ANOTHER_FILE, ITS_READING)), None)
        if field is None:
            self._section_to_show = next((SHOWN_IN[name] for name in changes if name in SHOWN_IN and changes[name]), "")
            with self._turning_to_the_answer():
                self._change(part, changes, description)
        elif changes[field] is ITS_READING:
            name = getattr(getattr(self.edits.spec, part), field)
            source = next(source for source in self.history.project.sources[1:] if source.name == name)
            preview(
                self, self._jobs, source, partial(self.edits.change, part, {}, f"Change how {quoted(name)} is read")
            )
        elif path := files.ask_open(self, "Choose the second file", FILE_FILTER):
            open_source(self, self._jobs, path, partial(self._use_file, part, field, self._in_view()), FURTHER_FILE)
        self._show()

    @contextmanager
    def _turning_to_the_answer(self) -> Iterator[None]:
        """The rows stay in view until an edit makes the choices whole."""

        def whole() -> bool:
            return self.complete and not questions.awaited(self.edits.question, self.edits.spec)

        was_whole = whole()
        yield
        if whole() and not was_whole and self.pages.current == "data":
            self.pages.turn_to(self.pages.main)

    def _choose_subject(self, name: str | None) -> None:
        if (question := self.edits.question) and (box := question.subject):
            noun = box.title.lower()
            self._cast({box.field: name}, f"Use {quoted(name)} as the {noun}" if name else f"Remove the {noun}")

    def _cast(self, roles: Mapping[str, Any], description: str) -> None:
        with self._turning_to_the_answer():
            self.edits.remedy(with_roles(roles, description, self.history.project, self.history.name, self._columns[1]))

    def _change(self, part: str, changes: Mapping[str, Any], description: str) -> None:
        """A new predictor comes with its likely reference level or order, in the same step of undo."""
        if part == "model" and {"terms", "count"} & set(changes):
            project, name = self.history.project, self.history.name
            self.edits.remedy(with_proposals(Remedy(description, changes), project, name, self._columns[1]))
        else:
            self.edits.change(part, changes, description)

    def _use_source(self, source: Source) -> None:
        earlier = self.history.project
        self.edits.set_source(source)
        if source.sha256 != earlier.sources[0].sha256:
            for stale in self.findChildren(UpdateDialog):
                stale.reject()
            UpdateDialog(self, self._jobs, earlier, self.history.project).show()

    def _use_file(self, part: str, field: str, asked_for: object, source: Source) -> None:
        if asked_for == self._in_view():
            self._section_to_show = SHOWN_IN.get(field, "")
            self.edits.use_file(part, field, source)

    def _remedy(self, remedy: Remedy) -> None:
        if remedy is states.RETRY:
            self.comparing.retry()
            if self.pages.current != "compare" or (self.live.data and self.live.data.error):
                self.live.retry()
        elif remedy is states.DUPLICATE:
            self.edits.duplicate()
        elif remedy is states.STAND_ALONE:
            self.live.let_rows_stand_alone()
        elif remedy is states.SEE_DATA:
            self.pages.turn_to("data")
        else:
            self.edits.remedy(remedy)

    def _present(self, presentation: Presentation) -> Project:
        self.history.edit(self.history.project.with_presentation(presentation), "Change how results are shown")
        return self.history.project

    def _exported(self, export: Export) -> None:
        self.history.note(self.history.project.exported(export))
        self.exported.emit(export)

    def _in_view(self) -> object:
        return self.history.beginnings, self.history.name

    def _show(self) -> None:
        project, data = self.history.project, self.live.data
        if not project.analyses:
            self.changed.emit()
            return
        if data or self._columns[0] != self.history.beginnings:  # the columns stay listed while a step is applied
            self._columns = self.history.beginnings, data.columns if data else {}
        context = Context(self.edits.spec, self._columns[1], tuple(source.name for source in project.sources[1:]))
        self.analyses.show_choices({name: name for name in project.analyses}, self.history.name)
        question = self.edits.question
        titles = {title: title for title in questions.QUESTIONS}
        self.question.show_choices(
            titles if question else {"": "Question…"} | titles, question.title if question else ""
        )
        self.pages.show_state(question)
        self.choices.show_choices(
            context, question, data.suggested if data else None, self.pages.current, self.live.rows_stand_alone
        )
        self.verifying.show_state()
        self.badge.show_state(self.live)
        self._show_section()
        self._export_when_ready()
        self.export_button.setEnabled(self.exportable)
        self.export_button.setText("Export: waiting…" if self._export_for else "Export report…")
        self.changed.emit()

    def _show_section(self) -> None:
        if self._section_to_show and not self.live.fitting:
            page = next(kind.page for kind in ANALYSES if kind.key == self._section_to_show)
            self.pages.views[page].show_section(self._section_to_show)
            self._section_to_show = ""

    def _export_when_ready(self) -> None:
        result, data = self.live.result, self.live.data
        if self._export_for != self._in_view():
            self._export_for = None
        elif self.live.fitting or (self.live.verifying and result and result.verify_seconds <= CHEAP_SECONDS):
            return
        elif result and result.analysis and self.comparing.pending:
            self.comparing.request()
        else:
            self._export_for = None
            if result and result.record and result.outcome and data and data.prepared:
                project, name = self.history.project, self.history.name
                comparison = self.comparing.sections if result.analysis else ()
                ready = {other: own.outcome for other, own in self.live.results.items() if own.record and own.outcome}
                dialog = ExportDialog(
                    self, self._jobs, project, name, result.outcome, data.prepared, comparison, ready, self._present
                )
                dialog.exported.connect(self._exported)
                dialog.open()
