"""The PoissCal desktop app."""
