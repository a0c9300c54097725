"""The document on screen."""

from poisscal_gui.document.view import DocumentView

__all__ = ["DocumentView"]
