"""Numbers as text, for cells and sentences alike. Rounding never turns a small number into zero."""

import math
from collections.abc import Callable

from poisscal_engine.document.blocks import Cell, Number, Style

DASH = "—"
MINUS = "−"
SMALLEST_P = 0.0001
ALPHAS = (0.001, 0.01, 0.05, 0.1)


def significant(value: float, digits: int = 4) -> str:
    """'0.9034', '12.35', '12,346', '1.234e−07'. Whole digits are never rounded away."""
    if not math.isfinite(value):
        return _not_finite(value)
    if value == 0:
        return "0"
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    if not -4 <= exponent < 12:
        return _signed(scientific)
    return _signed(f"{value:,.{max(digits - 1 - exponent, 0)}f}")


def count(value: float) -> str:
    """'1,200'. A total that is not whole, such as a weighted count, keeps some decimals."""
    if math.isfinite(value) and value == round(value):
        return _signed(f"{round(value):,}")
    return significant(value)


def percent(fraction: float, decimals: int = 1) -> str:
    """0.1 is '10.0%'. More decimals are added where fewer would wrongly show 0% or 100%."""
    if not math.isfinite(fraction):
        return _not_finite(fraction)
    value = 100 * float(fraction) + 0.0
    while decimals < 6 and abs(round(value, decimals)) in (0, 100) and min(abs(value), abs(abs(value) - 100)) > 1e-6:
        decimals += 1
    if abs(value) >= 1e12:
        return f"{significant(value)}%"
    return _signed(f"{round(value, decimals) + 0.0:,.{decimals}f}%")


def p_value(value: float) -> str:
    """'0.0312', '<0.0001'. A value just under a customary level is never rounded up to it."""
    if not math.isfinite(value):
        return _not_finite(value)
    if value < SMALLEST_P:
        return f"<{SMALLEST_P}"
    decimals = 4
    while decimals < 10 and value < round(value, decimals) and round(value, decimals) in ALPHAS:
        decimals += 1
    return f"{value:.{decimals}f}"


def p_phrase(value: float) -> str:
    """'p = 0.0312' or 'p < 0.0001', for a sentence."""
    text = p_value(value)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def exact(value: float) -> str:
    """Ten significant digits; a whole number has no decimals."""
    return count(value) if abs(value) < 1e12 and value == round(value) else significant(value, 10)


def difference(value: float) -> str:
    """'3.2e−11'."""
    return _signed(f"{value:.1e}") if math.isfinite(value) and value != 0 else significant(value)


def cell_text(cell: Cell) -> str:
    """A cell as every format shows it."""
    return _STYLES[cell.style](float(cell.value)) if isinstance(cell, Number) else cell


def plain_text(cell: Cell) -> str:
    """As `cell_text`, but a number has the keyboard's minus sign, so that other programs can read it."""
    return cell_text(cell).replace(MINUS, "-") if isinstance(cell, Number) else cell


def _signed(text: str) -> str:
    return text.replace("-", MINUS)


def _not_finite(value: float) -> str:
    return DASH if math.isnan(value) else "∞" if value > 0 else f"{MINUS}∞"


_STYLES: dict[Style, Callable[[float], str]] = {
    "estimate": significant,
    "p_value": p_value,
    "count": count,
    "percent": percent,
    "exact": exact,
    "difference": difference,
}


def level_text(level: float) -> str:
    """'95%', '97.5%'."""
    return f"{100 * level:g}%"


def ratio(log_ratio: float) -> float:
    return math.inf if log_ratio > 709 else math.exp(log_ratio)


def change(log_ratio: float, more: int = 0) -> str:
    """'10% lower', with `more` digits than usual."""
    size = abs(ratio(log_ratio) - 1)
    amount = percent(size, more) if size >= 0.095 else f"{significant(100 * size, 2 + more)}%"
    return f"{amount} {'higher' if log_ratio > 0 else 'lower'}"


def changes(*log_ratios: float) -> list[str]:
    """An estimate and its limits as changes, with digits enough to tell them apart."""
    versions = ([change(one, more) for one in log_ratios] for more in range(3))
    return next((texts for texts in versions if len(set(texts)) == len(texts)), [*map(change, log_ratios)])
