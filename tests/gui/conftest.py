"""Fixtures for tests that drive widgets. No test sees or changes the user's own settings."""

import pytest

from poisscal_gui import files, theme
from poisscal_gui.jobs import Jobs

PATIENCE = 120_000  # milliseconds; a wait ends as soon as its condition holds


@pytest.fixture(autouse=True)
def _own_settings(qapp, tmp_path, monkeypatch):
    monkeypatch.setenv("POISSCAL_HOME", str(tmp_path / "poisscal home"))
    theme.apply("light")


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
