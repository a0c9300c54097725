"""Observed against predicted counts, with uncertainty that allows for clusters and for estimation."""
