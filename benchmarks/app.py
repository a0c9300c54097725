"""How quickly the app answers: `python -m benchmarks.app`. It uses the display if there is one."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.panels import seconds, simulate

if TYPE_CHECKING:
    from poisscal_gui.window import MainWindow

ROWS = 1_000_000
FIRST_PAINT = """
import os
from poisscal_gui import app, widgets
widgets.Button.paintEvent = lambda *_: os._exit(0)
app.main([])
"""


def time_to_window() -> float:
    """From starting the process to the start page's first paint: the median of five."""
    times = []
    for _ in range(5):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", FIRST_PAINT], check=True, timeout=60)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def wait(condition: Callable[[], object]) -> float:
    """Run the event loop until the condition holds, and return the longest gap between ticks of a 5 ms timer."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer = QEventLoop(), QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    last, longest = time.perf_counter(), 0.0

    def tick() -> None:
        nonlocal last, longest
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
        if condition():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return longest


def settled(window: "MainWindow") -> bool:
    if not window.loaded:
        return False
    space = window.workspace
    drawing = any(view.drawing for view in space.pages.views.values())
    return not (window.jobs.busy() or space.live.fitting or space.live.verifying or drawing)


def timed(window: "MainWindow", action: Callable[[], object]) -> tuple[float, float]:
    """The time until all the work that an action starts is done, and the longest stall of the event loop meanwhile."""
    from PySide6.QtCore import QTimer

    began = time.perf_counter()
    QTimer.singleShot(0, action)
    stall = wait(lambda: time.perf_counter() - began > 0.02 and settled(window))
    return time.perf_counter() - began, stall


def edit_to_table(window: "MainWindow") -> list[float]:
    """From a change of the example's working correlation to its new table, painted."""
    view, times = window.workspace.pages.views["results"], []
    for structure in ("independence", "ar1", "exchangeable") * 4:
        began = time.perf_counter()
        window.workspace.edits.change("model", {"correlation": structure}, "Change")
        wait(lambda: not view.stale)
        view.repaint()
        times.append(time.perf_counter() - began)
        wait(lambda: settled(window))
    return times


def stalls(window: "MainWindow", folder: Path) -> dict[str, tuple[float, float]]:
    """For each action on a million rows, the time that it takes and the longest stall of the event loop."""
    from poisscal_gui import settings
    from poisscal_gui.records import ExportDialog

    settings.change(folder=str(folder))
    table = simulate(ROWS).round(4)
    table["id"] = "P" + table["id"].astype(str)
    table.to_csv(folder / "large.csv", index=False)
    terms = tuple((name,) for name in table.columns if name.startswith("x"))
    del table
    space = window.workspace
    while space.history.undoable:  # so that leaving the example needs no answer
        space.history.undo()

    def change(part: str, **changes: object) -> Callable[[], None]:
        return lambda: space.edits.change(part, changes, "Change")

    def export() -> None:
        for dialog in window.findChildren(ExportDialog):
            dialog.export_button.click()

    actions: dict[str, Callable[[], object]] = {
        "open a CSV": lambda: window.open_path(folder / "large.csv"),
        "fit 10 coefficients": change("model", count="y", cluster="id", time="visit", exposure="exposure", terms=terms),
        "change to AR(1)": change("model", correlation="ar1"),
        "show calibration": lambda: space.pages.turn_to("calibration"),
        "cross-validate": change("calibration", source="cross-validation"),
        "show the rows": lambda: space.pages.turn_to("data"),
        "undo": space.history.undo,
        "verify 2,000 clusters": lambda: space.live.verify(2_000),
        "open the Export dialog": space.export,
        "export a PDF": export,
    }
    found = {f"A million rows: {name}": timed(window, action) for name, action in actions.items()}
    assert (folder / "large report.pdf").exists(), "the export that was timed wrote nothing"
    return found


def main() -> None:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["POISSCAL_HOME"] = folder
        first_paint = time_to_window()

        from PySide6.QtWidgets import QApplication

        from poisscal_engine.examples import EPILEPSY
        from poisscal_gui.responsive import keep_responsive
        from poisscal_gui.window import MainWindow

        app = QApplication([])
        keep_responsive(app)
        window = MainWindow()
        window.resize(1366, 768)
        window.show()
        first = {
            "Load the engine and build the workspace": timed(window, lambda: None),
            "Example: open, fit and verify": timed(window, lambda: window.open_example(EPILEPSY)),
        }
        edits, large = edit_to_table(window), stalls(window, Path(folder))
        window.leave()
    print(f"| The app, on Qt's {app.platformName()} platform | Time | Longest stall |\n|---|---|---|")
    print(f"| Start to window | {seconds(first_paint)} | |")
    print(f"| Example: change to new table, median | {seconds(statistics.median(edits))} | |")
    print(f"| Example: change to new table, slowest of {len(edits)} | {seconds(max(edits))} | |")
    for name, (taken, stall) in (first | large).items():
        print(f"| {name} | {seconds(taken)} | {seconds(stall)} |")


if __name__ == "__main__":
    main()
