"""The status bar: what is open, and the work in progress with its Cancel button."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QWidget

from poisscal_gui.jobs import Jobs
from poisscal_gui.widgets import button, described, label, row

DELAY_MILLISECONDS = 250  # work that is over sooner is not worth a flicker
ANNOUNCE_MILLISECONDS = 30_000


class StatusBar(QStatusBar):
    def __init__(self, jobs: Jobs, cancel: Callable[[], object]) -> None:
        super().__init__(sizeGripEnabled=False)
        self._jobs = jobs
        self.summary = label(role="muted", wrap=False)
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.summary.setContentsMargins(8, 0, 0, 0)
        self.doing = label(wrap=False)
        self.doing.setMaximumWidth(520)
        bar = described(QProgressBar(minimum=0, maximum=0), "Work in progress")
        bar.setFixedSize(110, 10)
        self.cancel = button("Cancel", cancel, "Stop the work in progress (Esc).", "link")
        self.progress = QWidget()
        self.progress.setLayout(row(self.doing, bar, self.cancel))
        self._path = Path()
        self.written = label(role="good", wrap=False)
        self.written.setMaximumWidth(640)
        opens = button("Open", lambda: self._open(self._path), "Open it with the system's usual program.", "link")
        shows = button("Show folder", lambda: self._open(self._path.parent), "Open the folder that holds it.", "link")
        self._export = QWidget()
        self._export.setLayout(row(self.written, opens, shows, spacing=4))
        self._announced = QTimer(self, singleShot=True, interval=ANNOUNCE_MILLISECONDS)
        self._announced.timeout.connect(self._export.hide)
        self.addWidget(self.summary, 1)
        self.addPermanentWidget(self._export)
        self._export.hide()
        self.addPermanentWidget(self.progress)
        self.setFixedHeight(self.cancel.sizeHint().height() + 6)
        self.progress.hide()
        self._delay = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._delay.timeout.connect(self.progress.show)
        jobs.changed.connect(self._follow)

    def show_written(self, path: Path) -> None:
        """Say for a while where an export went, with a way to open it."""
        self._path = path
        self.written.setText(f"✓  Exported {path}")
        self._export.show()
        self._announced.start()

    def _open(self, path: Path) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(path))

    def _follow(self) -> None:
        self.doing.setText(self._jobs.message())
        self.cancel.setEnabled(self._jobs.cancellable)
        if not self._jobs.message():
            self._delay.stop()
            self.progress.hide()
        elif self.progress.isHidden() and not self._delay.isActive():
            self._delay.start()
