"""The one window. It needs only Qt to show its start page; the engine and the workspace load behind it."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import poisscal_resources
from PySide6.QtCore import QByteArray, QMimeData, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox, QStackedWidget

from poisscal_engine.core.errors import Cancelled, PoisscalError
from poisscal_engine.core.phrases import counted
from poisscal_engine.core.progress import Progress
from poisscal_engine.core.versions import versions
from poisscal_engine.examples import EXAMPLES, Example
from poisscal_gui import settings, theme
from poisscal_gui.faults import Faults, show_log
from poisscal_gui.jobs import Jobs
from poisscal_gui.menus import THEMES, Menus
from poisscal_gui.start import StartPage
from poisscal_gui.status import StatusBar
from poisscal_gui.widgets import literal, message_box

if TYPE_CHECKING:
    from poisscal_gui.commands import Commands
    from poisscal_gui.manual import Manual
    from poisscal_gui.opening import Opening
    from poisscal_gui.workspace import Workspace

LOAD = "load"
FIRST_SIZE = QSize(1440, 900)
LIBRARIES = (
    "pandas",
    "scipy.special",
    "poisscal_engine.project",
    "poisscal_engine.verification",
    "poisscal_engine.report.compose",
    "poisscal_gui.commands",
)
DRAWING = "poisscal_engine.render.drawing"  # not needed to open a file, and slow enough to hold up the first results
ABOUT = """\
Poisson GEE for clustered counts, with calibration checks and verification against R's geepack.

Free software under the GNU General Public License, version 3 or later. It comes with no warranty.

{versions}"""


class MainWindow(QMainWindow):
    """`workspace` and `opening` exist once `loaded`; what is asked for before then waits its turn."""

    workspace: "Workspace"
    opening: "Opening"
    _commands: "Commands"

    def __init__(self, jobs: Jobs | None = None) -> None:
        super().__init__()
        remembered = settings.load()
        theme.apply(remembered.theme)
        self.jobs = jobs or Jobs(self)
        self.faults = Faults(self)
        self.loaded = False
        self.manual: Manual | None = None
        self._leaving = False
        self.setWindowTitle("PoissCal")
        self.setWindowIcon(QIcon(str(Path(poisscal_resources.__file__).with_name("icons") / "poisscal.png")))
        self.setAcceptDrops(True)
        self.start = StartPage(self.windowIcon())
        self._stack = QStackedWidget()
        self._stack.addWidget(self.start)
        self.setCentralWidget(self._stack)
        self.status = StatusBar(self.jobs, self.cancel)
        self.setStatusBar(self.status)
        self.menus = Menus(self.menuBar())
        self.menus.actions[remembered.theme].setChecked(True)
        self._connect()
        if not self.restoreGeometry(QByteArray(remembered.geometry)):
            self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize() - QSize(8, 36)))
        self.start.open_button.setFocus()
        self._when_loaded(lambda: None)

    def open_path(self, path: Path) -> None:
        """Open a data file or a project."""
        self._when_loaded(lambda: self.opening.open_path(path))

    def open_example(self, example: Example) -> None:
        self._when_loaded(lambda: self.opening.open_example(example))

    def cancel(self) -> None:
        if self.loaded:
            self.workspace.cancel()

    def show_help(self, topic: str = "") -> None:
        """Open the manual at a topic: by default, that of the part of the window with the focus."""
        from poisscal_gui.manual import Manual

        owner = QApplication.activeModalWidget()  # which would block any window but its own children
        widget = (owner.focusWidget() or owner) if owner else QApplication.focusWidget()
        while widget and not topic:
            topic, widget = widget.property("topic"), widget.parentWidget()
        if not topic and self._stack.currentWidget() is not self.start:
            topic = self.workspace.pages.topic()
        if owner is None:
            self.manual = self.manual or Manual(self)
        manual = (owner.findChild(Manual) or Manual(owner)) if owner else self.manual
        assert manual
        manual.show_topic(topic or "guide")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(_dropped_file(event.mimeData()) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _dropped_file(event.mimeData()):
            event.accept()
            self.open_path(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.loaded and not self._leaving:
            self.workspace.confirm_typing()
            if self.opening.unsaved:
                event.ignore()
                self.opening.leave(self.leave)
                return
        settings.change(geometry=bytes(self.saveGeometry().data()))
        if self.loaded:
            settings.change(splitter=bytes(self.workspace.saveState().data()))
            self.workspace.cancel()
        self.jobs.shut_down()
        if self.loaded:
            self.opening.files.close()
        self.faults.close()
        event.accept()

    def leave(self) -> None:
        """Close without asking."""
        self._leaving = True
        self.close()

    def _connect(self) -> None:
        def ask() -> None:
            self._when_loaded(lambda: self.opening.ask())

        def paste() -> None:
            self._when_loaded(lambda: self.opening.paste())

        always: dict[str, Callable[[], object]] = {
            "open": ask,
            "paste_table": paste,
            "quit": self.close,
            "cancel": self.cancel,
            "help": self.show_help,
            "guide": lambda: self.show_help("guide"),
            "qualify": lambda: self._when_loaded(self._qualify),
            "log": show_log,
            "about": self._about,
            **{key: partial(self._set_theme, key) for key in THEMES},
        }
        for name, action in self.menus.actions.items():
            action.setEnabled(name in always)
            if name in always:
                action.triggered.connect(lambda _checked=False, name=name: always[name]())
        for example in EXAMPLES:
            self.menus.examples.addAction(literal(example.title), partial(self.open_example, example))
        self.menus.recent.aboutToShow.connect(self._list_recent)
        self.start.open_asked.connect(ask)
        self.start.paste_asked.connect(paste)
        self.start.guide_asked.connect(always["guide"])
        self.start.file_chosen.connect(self.open_path)
        self.start.example_chosen.connect(self.open_example)
        self.jobs.crashed.connect(self.faults.report)
        self.jobs.refused.connect(self._refused)
        self.jobs.changed.connect(self._show)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._lend_help)
        app.styleHints().colorSchemeChanged.connect(self._follow_system)

    def _lend_help(self) -> None:
        """A modal dialog blocks the window's shortcuts, so F1 is added to it."""
        if (dialog := QApplication.activeModalWidget()) and self.menus.actions["help"] not in dialog.actions():
            dialog.addAction(self.menus.actions["help"])

    def _when_loaded(self, then: Callable[[], object]) -> None:
        if self.loaded:
            then()
            return
        self._waiting = then
        if not self.jobs.busy(LOAD):  # after a failure, each request tries again and so shows the cause
            self._start_up(_load, self._build())

    def _start_up(self, work: Callable[[Progress], None], steps: Iterator[None]) -> None:
        """Do `work` off the window's thread, and then each of the `steps` on it, in a turn of the event loop each."""

        def step(_nothing: None) -> None:
            for _ in islice(steps, 1):
                self._start_up(lambda _: None, steps)

        self.jobs.start(LOAD, work, step, message="Starting…", cancellable=False)

    def _build(self) -> Iterator[None]:
        from poisscal_engine.verification import warm_up
        from poisscal_gui.commands import Commands
        from poisscal_gui.opening import Opening
        from poisscal_gui.workspace import Workspace

        self.workspace = Workspace(self.jobs)
        self._stack.addWidget(self.workspace)
        yield from self.workspace.build()
        self.opening = Opening(self, self.jobs, self.workspace)
        self._commands = Commands(self.menus, self.workspace, self.opening)
        self.loaded = True
        for signal in (self.workspace.changed, self.opening.files.changed):
            signal.connect(self._show)
        self.workspace.exported.connect(lambda export: self.status.show_written(Path(export.path)))
        self.jobs.start("start-r", lambda _: warm_up(settings.load().r_home), lambda _: None)
        self.jobs.start("load-drawing", lambda _: importlib.import_module(DRAWING), lambda _: None)
        self._waiting()
        self.opening.offer_recovery()

    def _show(self) -> None:
        self.menus.actions["cancel"].setEnabled(self.jobs.cancellable)
        if not self.loaded:
            return
        project, data, files = self.workspace.history.project, self.workspace.live.data, self.opening.files
        self._commands.enable()
        self._stack.setCurrentWidget(self.workspace if project.analyses else self.start)
        name = (files.path.name if files.path else project.title).replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] – PoissCal" if project.analyses else "PoissCal[*]")
        self.setWindowModified(self.opening.unsaved)
        summary = project.sources[0].name if project.sources else ""
        if data and data.prepared:
            rows, columns = data.prepared.table.shape
            summary += f": {counted(rows, 'row')}, {counted(columns, 'column')}"
            summary += f" after {counted(len(project.steps), 'step')}" if project.steps else ""
            result = self.workspace.live.result
            if result and result.analysis and (left_out := rows - len(result.analysis.fit.design.rows)):
                summary += f". The fit leaves out {counted(left_out, 'row')}"
        self.status.summary.setText(summary)

    def _list_recent(self) -> None:
        self.menus.recent.clear()
        for name in settings.load().recent:
            self.menus.recent.addAction(literal(name), partial(self.open_path, Path(name)))
        if self.menus.recent.isEmpty():
            self.menus.recent.addAction("Nothing yet").setEnabled(False)

    def _set_theme(self, choice: str) -> None:
        settings.change(theme=choice)
        self._follow_system()

    def _follow_system(self) -> None:
        theme.apply(settings.load().theme)

    def _refused(self, error: PoisscalError) -> None:
        if not isinstance(error, Cancelled):
            message_box(QApplication.activeModalWidget() or self, "PoissCal", str(error)).open()

    def _qualify(self) -> None:
        from poisscal_gui.records import QualificationDialog

        QualificationDialog(self, self.jobs).open()

    def _about(self) -> None:
        text = ABOUT.format(versions="\n".join(f"{name} {version}" for name, version in versions().items()))
        box = message_box(self, "About PoissCal", text)
        box.setIconPixmap(self.windowIcon().pixmap(QSize(64, 64), self.devicePixelRatioF()))
        box.setStandardButtons(QMessageBox.StandardButton.Close)
        box.open()


def _load(_progress: Progress) -> None:
    for name in LIBRARIES:
        importlib.import_module(name)


def _dropped_file(payload: QMimeData) -> Path | None:
    urls = payload.urls()
    return Path(urls[0].toLocalFile()) if len(urls) == 1 and urls[0].isLocalFile() else None
