"""Settings of the interpreter that let the UI thread share it with working threads."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

SWITCH_SECONDS = 0.0005
COLLECT_MILLISECONDS = 500
YOUNG_ROUNDS = 20


def keep_responsive(owner: QObject) -> None:
    """Hand the interpreter's lock over promptly, and collect cycles on the UI thread alone.

    Each call from Qt into Python waits for the lock, by default for 5 ms, and one repaint makes hundreds. A collection
    that began in a working thread would destroy there any Qt object that it found, which Qt does not allow.
    """
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.disable()
    rounds = modules = 0

    def collect() -> None:
        nonlocal rounds, modules
        if len(sys.modules) > modules + 20:  # a library has loaded: its objects live for ever, and are slow to scan
            modules = len(sys.modules)
            gc.freeze()
        rounds += 1
        gc.collect(1 if rounds % YOUNG_ROUNDS else 2)

    timer = QTimer(owner, interval=COLLECT_MILLISECONDS)
    timer.timeout.connect(collect)
    timer.start()
