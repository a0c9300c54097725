"""A folder from which anyone with R and geepack can repeat a fit, without PoissCal."""

from poisscal_engine.reproduction.folder import export_reproduction

__all__ = ["export_reproduction"]
