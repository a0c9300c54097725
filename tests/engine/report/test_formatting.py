import math

import numpy as np
import pytest

from poisscal_engine.document.blocks import Column, Number, Section, Table
from poisscal_engine.document.formatting import cell_text, changes, p_phrase, percent, plain_text
from poisscal_engine.render.grid import cells_wide, wrapped
from poisscal_engine.render.text import render_text


@pytest.mark.parametrize(
    ("value", "style", "text"),
    [
        (0.90341, "estimate", "0.9034"),
        (-12.346, "estimate", "−12.35"),
        (9.99996, "estimate", "10.00"),
        (123456.7, "estimate", "123,457"),
        (1.2344e-7, "estimate", "1.234e−07"),
        (3e15, "estimate", "3.000e+15"),
        (-0.0, "estimate", "0"),
        (1200, "count", "1,200"),
        (12.5, "count", "12.50"),
        (0.1, "percent", "10.0%"),
        (0.0002, "percent", "0.02%"),
        (0.9999, "percent", "99.99%"),
        (-1e-17, "percent", "0.0%"),
        (1, "percent", "100.0%"),
        (0.03121, "p_value", "0.0312"),
        (0.00009, "p_value", "<0.0001"),
        (0.04999, "p_value", "0.04999"),
        (0.05, "p_value", "0.0500"),
        (236, "exact", "236"),
        (math.pi, "exact", "3.141592654"),
        (3.21e-11, "difference", "3.2e−11"),
        (0, "difference", "0"),
    ],
)
def test_a_number_is_shown_in_its_style(value, style, text):
    assert cell_text(Number(value, style)) == text


@pytest.mark.parametrize("style", ["estimate", "p_value", "count", "percent", "exact", "difference"])
def test_what_is_not_finite_is_never_shown_as_a_number(style):
    assert [cell_text(Number(value, style)) for value in (math.nan, math.inf, -math.inf)] == ["—", "∞", "−∞"]


def test_phrases():
    assert (p_phrase(0.5), p_phrase(0), percent(0.004, 0)) == ("p = 0.5000", "p < 0.0001", "0.4%")


def test_shown_digits_are_the_value_rounded_at_any_size():
    rng = np.random.default_rng(1)
    for value in rng.normal(size=2000) * 10.0 ** rng.integers(-20, 20, 2000):
        assert float(plain_text(Number(value)).replace(",", "")) == pytest.approx(value, rel=5e-4, abs=0)


def test_wrapping_loses_nothing():
    text = "a few words, " + "x" * 30 + " 治疗组治疗组治疗组治疗组"
    lines = wrapped(text, 11, cells_wide)
    assert max(map(cells_wide, lines)) <= 11
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_terminal_columns_line_up_on_the_point_after_wide_characters():
    rows = (("治疗组", Number(-0.5)), ("placebo", Number(120.25)))
    table = Table("", (Column("Arm"), Column("Rate")), rows)
    assert render_text([Section("key", "Rates", (table,))]).splitlines() == [
        "Rates",
        "=====",
        "",
        "Arm          Rate",
        "-------  --------",
        "治疗组    -0.5000",
        "placebo  120.2",
    ]


def test_a_table_too_wide_for_the_terminal_is_cut_into_panels_that_name_their_rows():
    columns = (Column("Name"), *(Column(f"c{number}") for number in range(30)))
    table = Table("", columns, (("only", *(Number(1000 + number, "count") for number in range(30))),))
    lines = render_text([Section("key", "Wide", (table,))], width=60).splitlines()
    assert max(map(len, lines)) <= 60
    found = [cell for line in lines if line.startswith("only") for cell in line.split()[1:]]
    assert found == [f"1,{number:03}" for number in range(30)]


def test_a_label_cannot_control_the_terminal():
    assert render_text([Section("key", "\x1b[2J", (Table("", (Column("a"),), ()),))]).startswith("[U+001B][2J")


def test_a_narrow_interval_gets_digits_enough_to_tell_its_ends_apart():
    assert changes(*np.log([1.0993, 1.0976, 1.1009])) == ["9.9% higher", "9.8% higher", "10.1% higher"]
    assert changes(*np.log([0.63, 0.45, 0.89])) == ["37% lower", "55% lower", "11% lower"]
