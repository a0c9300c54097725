"""Driving the Data page's dialogs as a user does."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from poisscal_gui.data.step_dialog import StepDialog


def add_step(user, title):
    """Pick a step from the menu, and give its dialog."""
    user.turn_to("Data")
    (action,) = (action for action in user.pages.data.steps.add.menu().actions() if action.text().startswith(title))
    action.trigger()
    return user.dialog(StepDialog)


def type_into(user, box, text):
    assert box.isVisible()
    user.qtbot.keyClick(box, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    user.qtbot.keyClicks(box, text)


def finish(user, dialog):
    user.until(dialog.ok.isEnabled)
    user.click(dialog.ok)
    user.until(lambda: QApplication.activeModalWidget() is None)
    user.wait()
