"""Checks of this installation, as evidence for a user's own validation."""
