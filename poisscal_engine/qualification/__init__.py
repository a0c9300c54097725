"""Checks of this installation, as evidence for a user's own validation."""

from poisscal_engine.qualification.document import qualification_document
from poisscal_engine.qualification.running import Qualification, qualify

__all__ = ["Qualification", "qualification_document", "qualify"]
