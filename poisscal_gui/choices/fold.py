"""A group of options that stays folded away until asked for."""

from PySide6.QtWidgets import QWidget

from poisscal_gui.widgets import Button, column, described, literal, styled


class Fold(QWidget):
    """The heading says how many of the options inside differ from their defaults, so that none acts unseen."""

    def __init__(self, title: str, body: QWidget, help: str, topic: str, *, opened: bool = False) -> None:
        super().__init__()
        self.title, self.body, self._changed = title, body, 0
        self.heading = styled(described(Button(), title, help), "fold")
        self.heading.setCheckable(True)
        self.heading.setChecked(opened)
        self.heading.toggled.connect(self._show)
        self.setProperty("topic", topic)
        body.setContentsMargins(16, 4, 2, 10)
        self.setLayout(column(self.heading, body, spacing=0))
        self._show()

    def set_changed(self, number: int) -> None:
        """Say how many options are not at their defaults."""
        self._changed = number
        self._show()

    def _show(self) -> None:
        opened = self.heading.isChecked()
        changed = f"   ({self._changed} set)" if self._changed and not opened else ""
        self.heading.setText(f"{'▾' if opened else '▸'}  {literal(self.title)}{changed}")
        self.body.setVisible(opened)
