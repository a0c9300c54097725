"""The right side of the window: the data, the results, and the record of the work."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QWidget

from poisscal_engine.analyses import ANALYSES
from poisscal_engine.options.model import ModelSpec
from poisscal_engine.report.anonymous import for_export
from poisscal_gui import states
from poisscal_gui.choices.questions import PREDICTIONS, Question, awaited
from poisscal_gui.comparing import Comparing
from poisscal_gui.data import DataPage
from poisscal_gui.document import DocumentView
from poisscal_gui.document.presenter import Presenter
from poisscal_gui.history import History
from poisscal_gui.live import Live
from poisscal_gui.menus import PAGES
from poisscal_gui.records import AuditView
from poisscal_gui.widgets import column, described, row, rule, styled, tooltip

MODEL_PAGES = ("results", "compare")
SECTION_TOPICS = {"ratios": "guide#read-the-results", "errors": "errors"}
SECTION_TOPICS |= {"model": "methods", "convention": "methods", "state": "problems"}
SECTION_TOPICS |= {name: kind.topic for kind in ANALYSES for name in kind.names}


class Pages(QFrame):
    """Tabs, with `corner` widgets beside them."""

    turned = Signal()

    def __init__(self, history: History, live: Live, comparing: Comparing, data: DataPage, *corner: QWidget) -> None:
        super().__init__()
        self._history, self._live, self._comparing = history, live, comparing
        self._subject: object = None
        self._question: Question | None = None
        self._data_shown: object = None
        self._model_shown: object = None
        self.data, self.audit = data, AuditView()
        self.views = {key: DocumentView() for key in ("results", "calibration", "verification", "compare")}
        self._presenters = {key: Presenter() for key in self.views}
        self.tabs = described(
            styled(QTabBar(drawBase=False, expanding=False, usesScrollButtons=False), "pages"), "Pages"
        )
        self._stack = QStackedWidget()
        widgets: dict[str, QWidget] = {"data": self.data, **self.views, "audit": self.audit}
        for key, page in PAGES.items():
            self.tabs.setTabToolTip(self.tabs.addTab(page.title), tooltip(page.help))
            widgets[key].setAccessibleName(page.title)
            self._stack.addWidget(widgets[key])
        bar = row(self.tabs, None, *corner)
        bar.setContentsMargins(8, 4, 10, 0)
        styled(self, "page").setLayout(column(bar, rule(), self._stack, spacing=0))
        self.tabs.currentChanged.connect(self._turned)

    @property
    def current(self) -> str:
        return list(PAGES)[self.tabs.currentIndex()]

    @property
    def main(self) -> str:
        """The page with the finding of the analysis in view."""
        return "results" if self.offers("results") and self._question is not PREDICTIONS else "calibration"

    def offers(self, key: str) -> bool:
        return self.tabs.isTabEnabled(list(PAGES).index(key))

    def turn_to(self, key: str) -> None:
        if self.offers(key):
            self.tabs.setCurrentIndex(list(PAGES).index(key))

    def topic(self) -> str:
        """Of the manual, for the part of the page in view."""
        keys = self.views[self.current].current_keys() if self.current in ("results", "calibration") else ()
        return next((SECTION_TOPICS[key] for key in keys if key in SECTION_TOPICS), PAGES[self.current].topic)

    def show_rows(self, cluster: str) -> None:
        """Turn to the Data page, narrowed to one cluster."""
        self.turn_to("data")
        self.data.show_cluster(cluster)

    def show_state(self, question: Question | None) -> None:
        """Results that an edit has overtaken stay, faded, until the new ones come; those of other work go at once."""
        project, name = self._history.project, self._history.name
        spec, self._question = project.analyses[name], question
        has_model = spec.model_to_fit is not None
        if not has_model and self.current in MODEL_PAGES:
            self.turn_to("calibration")
        for key in MODEL_PAGES:
            self.tabs.setTabEnabled(list(PAGES).index(key), has_model)
        stopped = any(each and each.error for each in (self._live.data, self._live.result))
        self.tabs.setTabText(
            list(PAGES).index("results"), PAGES["results"].title + (" (!)" if stopped and has_model else "")
        )
        subject = self._history.beginnings, name
        turned, self._subject = subject != self._subject, subject
        outcomes = [result.outcome] if (result := self._live.result) and result.outcome else []
        for key, view in self.views.items():
            if key == "compare":
                sections = states.compare_sections(self._comparing, self._live)
            elif has_model or key not in MODEL_PAGES:
                sections = states.page_sections(
                    key, spec, self._live, awaited(question, spec) if key == self.main else ""
                )
            else:
                continue
            _show(view, self._presenters[key].shown(sections, project.presentation, outcomes), turned)
            if sections is not None:
                view.for_export = partial(for_export, outcomes=outcomes, project=project)
        self._show_data()
        if self.current == "compare":
            self._comparing.request()
        if self.current == "audit":
            self.audit.show_trail(project)

    def _show_data(self) -> None:
        project, data = self._history.project, self._live.data
        if (shown := (data, project.sources, project.steps)) != self._data_shown:
            self._data_shown, self._model_shown = shown, None
            prepared, error = (data.prepared, data.error) if data else (None, None)
            self.data.set_data(project.sources[0], project.steps, project.sources[1:], prepared, error)
        if self.current == "data":
            self._show_model()

    def _show_model(self) -> None:
        spec, result = self._history.project.analyses[self._history.name], self._live.result
        model = spec.model_to_fit or ModelSpec()
        fit = result.analysis.fit if result and result.analysis else None
        if (model, id(fit)) != self._model_shown:
            self._model_shown = model, id(fit)
            self.data.set_model(model, fit)

    def _turned(self, index: int) -> None:
        self._stack.setCurrentIndex(index)
        self.turned.emit()


def _show(view: DocumentView, sections: states.Sections | None, turned: bool) -> None:
    only_a_message = all(section.key == "state" for section in view.sections)
    if sections is None and not turned and not only_a_message:
        if not view.stale:
            view.set_stale(True)
        return
    sections = sections or states.working()
    if view.stale or not _same(sections, view.sections):
        view.set_sections(sections)
    if turned:
        view.reset()


def _same(sections: states.Sections, others: states.Sections) -> bool:
    return len(sections) == len(others) and all(a is b or a == b for a, b in zip(sections, others, strict=True))
