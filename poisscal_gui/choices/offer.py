"""The card that offers likely roles, or a reshape. Nothing takes effect unless the user confirms it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from poisscal_engine.core.phrases import listed, quoted
from poisscal_gui.suggest import Suggestion
from poisscal_gui.widgets import button, column, label, row, styled

_NAMES = {"effect": "groups", "predicted": "prediction"}
_JOIN = " If the predictions are in another file, join it on the Data page: Add a step ▸ Another file or sheet."


class Offer(QFrame):
    confirmed = Signal(object)
    """The columns, by role."""
    reshape_asked = Signal(object)
    """The columns that hold the counts."""

    def __init__(self) -> None:
        super().__init__()
        self._offered = self._dismissed = Suggestion()
        self.text = label()
        self.confirm = button("Use these", self._confirm, "Fill in these roles.", "primary")
        self.reshape = button("Reshape to long…", self._reshape, "Make a row for each visit.", "primary")
        self.dismiss = button("I'll choose", self._dismiss, "Hide the suggestion.")
        buttons = row(self.confirm, self.reshape, self.dismiss, None)
        styled(self, "note").setLayout(column(self.text, buttons, margin=10))

    def offer(self, suggestion: Suggestion | None) -> None:
        """Show a suggestion, unless it is empty or has been turned down."""
        self._offered = suggestion or Suggestion()
        roles, wide = self._offered.roles, self._offered.wide
        if wide:
            names = listed([quoted(name) for name in wide])
            self.text.setText(f"{names} look like one count at several visits. The model needs a row for each visit.")
        else:
            likely = listed([f"{quoted(roles[role])} as the {_NAMES.get(role, role)}" for role in roles])
            alone = " There is one row for each subject, so no cluster is needed." if self._offered.one_row_each else ""
            self.text.setText(f"Likely roles: {likely}.{alone}{_JOIN * self._offered.lacks_predictions}")
        self.confirm.setVisible(not wide)
        self.reshape.setVisible(bool(wide))
        self.setVisible(bool(roles or wide) and suggestion != self._dismissed)

    def forget(self) -> None:
        """What was turned down for other work may be offered again."""
        self._dismissed = Suggestion()

    def _confirm(self) -> None:
        self.confirmed.emit(self._offered.roles)

    def _reshape(self) -> None:
        self.reshape_asked.emit(self._offered.wide)

    def _dismiss(self) -> None:
        self._dismissed = self._offered
        self.hide()
