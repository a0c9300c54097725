"""The Data page and its dialogs. They show values and emit new ones; the window owns the state."""

from poisscal_gui.data.import_dialog import ImportDialog
from poisscal_gui.data.opening import FILE_FILTER, named_apart, open_source, preview
from poisscal_gui.data.page import DataPage

__all__ = ["FILE_FILTER", "DataPage", "ImportDialog", "named_apart", "open_source", "preview"]
