"""Numbers that were read as written, but may not mean what they say."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from poisscal_engine.data.source import ReadOptions
from poisscal_engine.notices import Notice
from poisscal_engine.phrases import named_rows, quoted
from poisscal_engine.questions import choice, reading_notice

_CODES = {sign * (10**digits - 1) for sign in (1, -1) for digits in range(2, 8)} | {-9}
_APART = 3  # how many times as large as any other value a code is


def suspected_codes(table: pd.DataFrame, options: ReadOptions) -> Iterator[Notice]:
    """A warning for each column whose highest or lowest value is nines, and far from all its others."""
    for name, column in table.select_dtypes("number").items():
        values = column.to_numpy()
        for code in sorted({column.min(), column.max()} & _CODES):
            rest = values[~np.isin(values, list(_CODES)) & ~np.isnan(values)]
            if len(rest) and (_APART * np.abs(rest).max() < abs(code) or code < 0 <= rest.min()):
                text, known = str(int(code)), options.missing_in
                message = (
                    f"Column {quoted(name)} has {text} in {named_rows(table, np.flatnonzero(values == code))}, far "
                    "from its other values. It is read as a number: if it stands for a missing value, declare it."
                )
                declared = known | {name: (*known.get(str(name), ()), text)}
                remedy = choice(f"Treat {text} as missing", missing_in=declared)
                yield reading_notice("possible_missing_code", message, remedy, warn=True)
