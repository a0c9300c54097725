"""Keeping users' text as text, whatever characters it holds."""

import re
from collections.abc import Callable
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar

from poisscal_engine.core.notices import Remedy
from poisscal_engine.document.blocks import Number

T = TypeVar("T")

FORMULA_START = r"\s*[=+\-@＝＋－＠]"
"""Text that starts so is taken for a formula by spreadsheets…"""
SIGNED_NUMBER = r"\s*[+\-]?[0-9]*[.,]?[0-9]*"
"""…and can do no harm if this is the whole of it."""
RIGHT_TO_LEFT = "\u0590-\u08ff"
"""The range of Hebrew, Arabic and their neighbours."""

_WITHOUT_TEXT = (Number, float, int, Remedy)  # a remedy's changes must stay as they are
_NOT_PRINTED = ("hover", "clusters")
# Controls, which XML forbids and terminals obey; overrides of the direction of writing; and non-characters.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")
_QUOTED_RIGHT_TO_LEFT = re.compile(f"[{RIGHT_TO_LEFT}][^“”]*”(?!\u200e)")


def code_point(char: str) -> str:
    """What stands for a character that cannot be shown: '[U+001B]'."""
    return f"[U+{ord(char):04X}]"


def looks_like_formula(text: str) -> bool:
    """Whether a spreadsheet would run `text` if it were typed into a cell."""
    return bool(re.match(FORMULA_START, text)) and not re.fullmatch(SIGNED_NUMBER, text)


def printable(node: T) -> T:
    """Any part of a document, with its control characters spelled out.

    A quoted Hebrew or Arabic label gains a left-to-right mark, or a number after it would be shown before it.
    """
    return with_text(node, _printable)


def unbroken(node: T) -> T:
    """Any part of a document, with no place for a line to break inside 'p < 0.0001'."""
    return with_text(node, lambda text: re.sub(r"\bp ([<=]) (?=\d)", "p\u00a0\\1\u00a0", text))


def with_text(node: Any, change: Callable[[str], str], skipping: tuple[str, ...] = _NOT_PRINTED) -> Any:
    """`node` with `change` applied to its text, outside the fields `skipping`. What is unchanged stays itself."""
    if isinstance(node, str):
        changed = change(node)
        return node if changed == node else changed
    if isinstance(node, _WITHOUT_TEXT):
        return node
    if isinstance(node, tuple | list):
        items = tuple(with_text(item, change, skipping) for item in node)
        return node if all(new is old for new, old in zip(items, node, strict=True)) else items
    if is_dataclass(node) and not isinstance(node, type):
        values = {
            name: with_text(value, change, skipping) for name, value in vars(node).items() if name not in skipping
        }
        return node if all(value is getattr(node, name) for name, value in values.items()) else replace(node, **values)
    return node


def characters_in(node: object) -> set[str]:
    """Every character of the text in any part of a document."""
    found: set[str] = set()

    def note(text: str) -> str:
        found.update(text)
        return text

    with_text(node, note)
    return found


def _printable(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    text = text.replace("\r\n", "\n").replace("\t", "    ")
    return _QUOTED_RIGHT_TO_LEFT.sub("\\g<0>\u200e", _UNPRINTABLE.sub(lambda found: code_point(found[0]), text))
