"""Numbers such as 999 and −1 that probably stand for a missing value."""

from collections.abc import Iterator

import numpy as np

from poisscal_engine.core.arrays import Array
from poisscal_engine.core.labels import label
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import joined, named_rows, quoted
from poisscal_engine.data.suspects import likely_codes
from poisscal_engine.design.design import Design
from poisscal_engine.design.variables import Categorical

_MOST_CLUSTERS = 0.8  # a value that more of the clusters have, among others, is a visit such as day −7


def questions(design: Design) -> Iterator[Notice]:
    """One question for all the columns, so that going on is never taken as an answer about one that was not shown."""
    columns = _columns(design)
    found = {}
    for name, values in columns.items():
        ends = design.ends.get(name)
        if codes := [code for code in likely_codes(values, ends) if _may_be_code(design, name, values, code)]:
            found[name] = codes
    ids = design.clusters.values
    numbered = design.spec.cluster and ids.dtype.kind in "iuf"
    if numbered and (codes := [code for code in likely_codes(ids.to_numpy()) if abs(code) >= 99]):
        found[design.spec.cluster] = codes
        columns[design.spec.cluster] = ids.to_numpy()[design.clusters.codes]
    if found:
        yield _question(design, columns, found)


def _columns(design: Design) -> dict[str, Array]:
    """The columns that the model uses as quantities, with their values in the used rows."""
    spec, variables = design.spec, design.coding.variables
    columns = {spec.count: design.count, spec.exposure: design.exposure, spec.weights: design.weights}
    if spec.correlation == "ar1-elapsed" and (visits := design.visits) and visits.ranks.values.dtype.kind in "iuf":
        columns[spec.time] = visits.ranks.values.to_numpy(float)[visits.ranks.codes]
    columns |= {name: design.values[name] for name in variables if not isinstance(variables[name], Categorical)}
    return {name: values for name, values in columns.items() if name and values is not None}


def _may_be_code(design: Design, name: str, values: Array, code: float) -> bool:
    if abs(code) >= 99:
        return True
    if name in (design.spec.count, design.spec.exposure, design.spec.weights):
        return code > 9
    clusters = len(np.unique(design.clusters.codes[values == code]))
    return name != design.spec.time and clusters < _MOST_CLUSTERS * len(design.clusters)


def _question(design: Design, columns: dict[str, Array], found: dict[str, list[float]]) -> Notice:
    sentences, remedies = [], []
    for name, codes in found.items():
        coded, texts = np.isin(columns[name], codes), [*map(label, codes)]
        rest = columns[name][~coded]
        sentences.append(
            f"Column {quoted(name)} has {joined(texts)} in {named_rows(design.table, design.rows[coded])}, while its "
            f"other values run from {rest.min():.6g} to {rest.max():.6g}."
        )
        step = {"step": "set_type", "column": name, "type": "number", "missing": texts}
        remedies.append(Remedy(f"Treat {joined(texts)} in {name} as missing", {}, steps=(step,)))
    ending = "Such numbers are usually codes for a missing value, and would be fitted as if they were real."
    return Notice("missing_codes", " ".join([*sentences, ending]), about="data", remedies=tuple(remedies))
