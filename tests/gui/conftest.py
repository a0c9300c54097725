"""Fixtures for tests that drive widgets. No test sees or changes the user's own settings."""

import gc

import pytest
from PySide6.QtCore import QEvent

from poisscal_gui import files, settings, theme
from poisscal_gui.jobs import Jobs
from poisscal_gui.window import MainWindow
from tests.gui.driving import PATIENCE, User


@pytest.fixture(autouse=True)
def _own_settings(qapp, tmp_path, monkeypatch):
    monkeypatch.setenv("POISSCAL_HOME", str(tmp_path / "poisscal home"))
    settings.change(folder=str(tmp_path))
    theme.apply("light")
    gc.disable()  # as in the app: a collection in a working thread would destroy Qt objects there
    yield
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    gc.enable()


@pytest.fixture
def jobs(qtbot):
    """A job runner. An unexpected exception in a job fails the test."""
    runner, crashes = Jobs(), []
    runner.crashed.connect(crashes.append)
    yield runner
    runner.shut_down()
    if crashes:
        raise crashes[0]


@pytest.fixture
def settle(qtbot, jobs):
    """Call it to wait until no job is running."""
    return lambda: qtbot.waitUntil(lambda: not jobs.busy(), timeout=PATIENCE)


@pytest.fixture
def choose_file(monkeypatch):
    """Call it with the path that the next file dialog should answer with."""
    answers = []
    for name in ("ask_open", "ask_save", "ask_folder"):
        monkeypatch.setattr(files, name, lambda *_: answers.pop(0))
    return answers.append


@pytest.fixture
def window(qtbot, jobs):
    """The app at 1366 × 768, loaded, on its start page. It verifies only when asked, until a test says otherwise."""
    settings.change(verify_automatically=False)
    main = MainWindow(jobs)
    main.resize(1366, 768)
    with qtbot.waitActive(main):
        main.show()
    qtbot.waitUntil(lambda: main.loaded, timeout=PATIENCE)
    yield main
    main.leave()
    main.deleteLater()


@pytest.fixture
def user(qtbot, window, choose_file):
    """Someone at the window, who has only a mouse and a keyboard."""
    return User(qtbot, window, choose_file)
