import argparse

from poisscal_engine.cli import read_options
from poisscal_engine.data import ReadOptions


def test_every_option_survives_the_command_line():
    options = ReadOptions(
        sheet="Week 1",
        encoding="cp1250",
        separator="\t",
        header_row=0,
        first_row=3,
        footer_rows=0,
        totals="drop",
        fill_short_rows=True,
        decimal=",",
        date_order="mdy",
        missing=("-99", "n/a"),
        missing_in={"dose (1=low)": ("<=5", "?")},
        types={"id\\": "text"},
        case={"arm": "merge"},
    )
    assert all(getattr(options, name) != getattr(ReadOptions(), name) for name in options.__struct_fields__)
    parser = argparse.ArgumentParser()
    read_options.add_arguments(parser)
    assert read_options.from_arguments(parser.parse_args(read_options.to_arguments(options))) == options
    assert read_options.to_arguments(ReadOptions()) == []
