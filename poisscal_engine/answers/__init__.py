"""The questions that a study report asks of a fitted model.

The names load on first use, so that the options can be imported without NumPy and pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from poisscal_engine.answers.result import Answers, answer

__all__ = ["Answers", "answer"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.result"), name)
