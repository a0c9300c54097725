"""The PoissCal engine."""
