import pytest

from poisscal_engine.gee import columns, covariance, layout, patterned, solver
from poisscal_engine.model import arranging


@pytest.fixture(params=["one block", "many blocks", "slots"])
def blocks(request, monkeypatch):
    """Also send small data down the paths of large data: several blocks, threads, a start from a sample, and slots."""
    if request.param != "one block":
        monkeypatch.setattr(layout, "_BLOCK_ROWS", (40, 40))
        monkeypatch.setattr(layout, "_MOST_PADDING", 3)
        monkeypatch.setattr(solver, "_SAMPLE_STRIDE", 3)
        monkeypatch.setattr(solver, "_SAMPLE_ROWS_PER_COEFFICIENT", 5)
        monkeypatch.setattr(covariance, "_LARGE", 0)
        monkeypatch.setattr(columns, "_PART", 7)
    if request.param == "many blocks":
        monkeypatch.setattr(covariance, "_LONG", 1)
    if request.param == "slots":
        monkeypatch.setattr(patterned, "BLOCK_CELLS", 0)
        monkeypatch.setattr(arranging, "_WIDE_TERM", 2)
        monkeypatch.setattr(arranging, "_SPARED_CELLS", 0)
        monkeypatch.setattr(layout, "_SLOT_COST", 1)
