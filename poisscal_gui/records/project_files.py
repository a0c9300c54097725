"""Opening, saving and recovering the window's project, and asking before work is lost."""

import datetime
import logging
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from poisscal_engine.core.errors import Cancelled, PoisscalError
from poisscal_engine.core.file_origins import note_confirmed
from poisscal_engine.core.phrases import quoted
from poisscal_engine.core.progress import Progress
from poisscal_engine.project import EXTENSION, Project, save_project
from poisscal_engine.report.run_exports import open_with_exports
from poisscal_gui import files, settings
from poisscal_gui.jobs import Jobs
from poisscal_gui.records.recovery import Recovery
from poisscal_gui.widgets import message_box

PROJECT_FILTER = f"PoissCal projects (*{EXTENSION})"
KEEP_MILLISECONDS = 1000
OPEN, SAVE, KEEP = "records-open", "records-save", "records-keep"

Role = QMessageBox.ButtonRole
Then = Callable[[], object]
Stamp = tuple[int, int] | None


class ProjectFiles(QObject):
    """`path` is the project's file, or None while it has none."""

    changed = Signal()
    """The project was opened, saved or started afresh."""

    def __init__(self, window: QWidget, jobs: Jobs) -> None:
        super().__init__(window)
        self.path: Path | None = None
        self._window, self._jobs = window, jobs
        self._saved: Project | None = None
        self._latest: Project | None = None
        self._stamp: Stamp = None
        self._recovery = Recovery()
        self._warned = False
        self._timer = QTimer(self, singleShot=True, interval=KEEP_MILLISECONDS)
        self._timer.timeout.connect(self._keep_now)

    def unsaved(self, project: Project) -> bool:
        """Whether leaving the project would lose anything."""
        return project.has_work_since(self._saved)

    def start(self, project: Project | None = None) -> None:
        """Begin untitled work. If `project` is given, leaving it as it is loses nothing."""
        self._jobs.drop(OPEN)
        self._begin(project, None, None)

    def open(self, path: Path, done: Callable[[Project], object]) -> None:
        """Read and check a project. After a refusal the work in hand is as it was."""

        def work(progress: Progress) -> tuple[Stamp, Project]:
            return _stamp(path), open_with_exports(path, progress)

        def opened(value: tuple[Stamp, Project]) -> None:
            stamp, project = value
            self._begin(project, path, stamp)
            self._hand_over(project, done)

        self._jobs.start(OPEN, work, opened, message="Opening the project…")

    def save(self, project: Project, then: Then | None = None) -> None:
        """Save to the project's file. `then` is called only once the file is whole."""
        path = self.path
        if path is None:
            self.save_as(project, then)
        elif self._jobs.busy(SAVE) or _stamp(path) in (self._stamp, None):
            self._write(project, path, then)
        else:
            self._ask(
                "The file has changed",
                f"{quoted(path.name)} was changed by someone else, or in another window, after you opened it. "
                "Replacing it would lose those changes.",
                ("Save as…", Role.AcceptRole, lambda: self.save_as(project, then)),
                ("Replace", Role.DestructiveRole, lambda: self._write(project, path, then)),
                ("Cancel", Role.RejectRole, None),
            )

    def save_as(self, project: Project, then: Then | None = None) -> None:
        """Ask where to save."""
        name = self.path.name if self.path else project.title + EXTENSION
        if path := files.ask_save(self._window, "Save the project", name, PROJECT_FILTER):
            self._write(project, path, then)

    def confirm_leaving(self, project: Project, proceed: Then) -> None:
        """Call `proceed` once nothing would be lost, or the user has chosen to lose it."""
        self._latest = project
        if not self.unsaved(project):
            proceed()
            return

        def saved() -> None:  # the user may have gone on working while the file was written
            self.confirm_leaving(self._latest or project, proceed)

        self._ask(
            "Save the project?",
            f"{quoted(self.path.name) if self.path else 'This project'} has work that is not saved.",
            ("Save", Role.AcceptRole, lambda: self.save(self._latest or project, saved)),
            ("Don't save", Role.DestructiveRole, proceed),
            ("Cancel", Role.RejectRole, None),
        )

    def keep(self, project: Project) -> None:
        """Note the latest state. Within a second or so it would survive a crash."""
        self._latest = project
        if not self._timer.isActive():
            self._timer.start()

    def offer_recovery(self, done: Callable[[Project], object]) -> None:
        """If a window ended without saving, offer its work."""
        found = next(Recovery.abandoned(), None)
        if found is None:
            return

        def recovered(project: Project) -> None:
            self._begin(None, None, None)
            self._recovery = found
            self._latest = project
            self._hand_over(project, done)

        def failed(error: PoisscalError) -> None:
            found.release()
            if not isinstance(error, Cancelled):
                message_box(self._window, "The work could not be recovered", str(error)).open()

        def read() -> None:
            self._jobs.start(OPEN, found.read, recovered, failed, message="Recovering your work…")

        def discard() -> None:
            found.discard()
            self.offer_recovery(done)

        time = datetime.datetime.fromtimestamp(found.path.stat().st_mtime)
        self._ask(
            "Recover unsaved work?",
            f"PoissCal closed without saving your work of {time.day} {time:%B %Y, %H:%M}. It can be recovered.",
            ("Recover", Role.AcceptRole, lambda: self.confirm_leaving(self._latest, read) if self._latest else read()),
            ("Discard it", Role.DestructiveRole, discard),
            ("Ask next time", Role.RejectRole, found.release),
        )

    def close(self) -> None:
        """The window is closing at the user's wish, so there is nothing to recover."""
        self._timer.stop()
        self._jobs.drop(KEEP)
        self._recovery.discard()

    def _begin(self, project: Project | None, path: Path | None, stamp: Stamp) -> None:
        self._jobs.drop(SAVE)
        self.close()
        self._latest = project
        self._mark_saved(project, path, stamp)

    def _mark_saved(self, project: Project | None, path: Path | None, stamp: Stamp) -> None:
        self._saved, self.path, self._stamp = project, path, stamp
        if path:
            settings.remember(path)
        self.changed.emit()

    def _hand_over(self, project: Project, done: Callable[[Project], object]) -> None:
        done(project)
        if notice := project.trail.warning():
            message_box(self._window, "The audit trail has been altered", notice.message).open()

    def _write(self, project: Project, path: Path, then: Then | None) -> None:
        def work(progress: Progress) -> Stamp:
            note_confirmed(path)  # it is this project's own file, or the user has been asked
            save_project(project, path, progress)
            return _stamp(path)

        def written(stamp: Stamp) -> None:
            self._mark_saved(project, path, stamp)
            self._keep_now()
            if then:
                then()

        self._jobs.start(SAVE, work, written, message="Saving the project…")

    def _keep_now(self) -> None:
        project, recovery = self._latest, self._recovery
        if self._jobs.busy(KEEP):
            self._timer.start()
        elif project and self.unsaved(project):
            self._jobs.start(KEEP, lambda progress: recovery.keep(project, progress), lambda _: None, self._not_kept)
        elif recovery.folder:
            self._jobs.start(KEEP, lambda _: recovery.discard(), lambda _: None)

    def _not_kept(self, error: PoisscalError) -> None:
        logging.getLogger("poisscal").warning("No recovery copy was kept: %s", error)
        if not self._warned:
            self._warned = True
            text = f"Your work could not be recovered after a crash, so save it often. {error}"
            message_box(self._window, "No recovery copy is being kept", text).open()

    def _ask(self, title: str, text: str, *choices: tuple[str, QMessageBox.ButtonRole, Then | None]) -> None:
        """The first choice is the default, and the last is what Escape does."""
        box = message_box(self._window, title, text)
        buttons = [box.addButton(name, role) for name, role, _ in choices]
        box.setDefaultButton(buttons[0])
        box.setEscapeButton(buttons[-1])

        def answered() -> None:
            clicked = box.clickedButton()
            if action := choices[buttons.index(clicked) if clicked in buttons else -1][2]:
                action()

        box.finished.connect(answered)
        box.open()


def _stamp(path: Path) -> Stamp:
    """What tells that a file has been rewritten; None if it is not there."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
