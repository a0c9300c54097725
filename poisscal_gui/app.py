"""`poisscal-gui [FILE]`: show the window at once, and load the rest behind it."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

NO_DISPLAY = """\
PoissCal cannot open its window: {cause}.
The same analysis runs without one, for example:

    poisscal fit data.csv --count events --cluster patient --terms "arm + age" --report report.pdf

From a checkout, write `python3 run.py fit ...`. `poisscal fit --help` lists the options.\
"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the app, and return the exit status."""
    parser = argparse.ArgumentParser(prog="poisscal-gui", description="Open the PoissCal app.")
    parser.add_argument("file", nargs="?", type=Path, help="a data file or a .poisscal project")
    file = parser.parse_args(arguments).file
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform not in ("win32", "darwin") and not any(map(os.environ.get, displays)):
        return _refuse("there is no display")
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        return _refuse(f"Qt did not load ({error})")

    def starting(kind: QtMsgType, _context: object, message: str) -> None:
        """Qt would abort, with a core dump, on a display that it cannot reach."""
        if kind == QtMsgType.QtFatalMsg:
            os._exit(_refuse("Qt could not use the display"))
        print(message, file=sys.stderr)

    qInstallMessageHandler(starting)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    app.setApplicationName("PoissCal")
    app.setDesktopFileName("poisscal")

    from poisscal_gui.responsive import keep_responsive
    from poisscal_gui.window import MainWindow

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C in the terminal is no fault; unsaved work is recovered
    keep_responsive(app)
    window = MainWindow()
    window.faults.catch_all()
    window.show()
    if file:
        window.open_path(file)
    return app.exec()


def _refuse(cause: str) -> int:
    print(NO_DISPLAY.format(cause=cause), file=sys.stderr, flush=True)
    return 2
