import pytest

from poisscal_engine.gee import panel as layout
from poisscal_engine.gee import solver


@pytest.fixture(params=["one block", "many blocks"])
def blocks(request, monkeypatch):
    """Also send small data down the paths of large data: several blocks, threads, and a start from a sample."""
    if request.param == "many blocks":
        monkeypatch.setattr(layout, "_BLOCK_ROWS", (40, 40))
        monkeypatch.setattr(layout, "_MOST_PADDING", 3)
        monkeypatch.setattr(solver, "_SAMPLE_STRIDE", 3)
        monkeypatch.setattr(solver, "_SAMPLE_ROWS_PER_COEFFICIENT", 5)
