"""Projects of earlier formats, restated in today's with the choices that they were made with.

Only the decoded JSON is changed. A stored result keeps its bytes, and so its hash, and is restated on each opening.
"""

from typing import Any

from poisscal_engine.core.units import time_in
from poisscal_engine.design.asking import SAVED_UNASKED

FORMAT = 2

Json = dict[str, Any]

_READ_UNASKED: Json = {"continued_on": [], "hidden_rows": "keep"}  # how format 1 read every workbook


def migrated_manifest(manifest: Json) -> Json:
    """The manifest in today's terms. Its `format` is left as it is, to say what was read."""
    if manifest["format"] == 1:
        _from_format_1(manifest["sources"], [analysis["spec"] for analysis in manifest["analyses"]])
    return manifest


def migrated_result(result: Json) -> Json:
    """A stored result in today's terms. One that states no format is of format 1."""
    if result.setdefault("format", 1) == 1:
        _from_format_1(result["inputs"]["sources"], [result["inputs"]["spec"]])
        for understood in result["read_as"].values():
            understood |= _READ_UNASKED
        main = result["inputs"]["sources"][0]
        found = result["read_as"][main["name"]]["encoding"]
        if found and not found.startswith(("utf", "ascii")):  # today the reader might ask
            main["options"]["encoding"] = found
    return result


def _from_format_1(sources: list[Json], specs: list[Json]) -> None:
    """Write out, in place, the choices that format 1 made without saying so.

    It asked no questions, capped degrees of freedom at K − p, took an unknown unit of time as 1, estimated every κ by
    moments, and gave every result as a rate.
    """
    for source in sources:
        source["options"] |= _READ_UNASKED
    for spec in specs:
        if check := spec["check"]:
            check["predictions"] |= {"accept": [SAVED_UNASKED], "as_rates": not check["predictions"]["exposure"]}
        if fit := spec["fit"]:
            model, answers = fit["model"], fit["answers"]
            model |= {"df": "auto-capped", "accept": [SAVED_UNASKED], "as_rates": not model["exposure"]}
            if model["variance"] != "poisson":
                model["kappa_by"] = "moments"
            if time_in(answers["unit"]) and not time_in(model["exposure"] or ""):
                answers["unit_exposure"] = answers["unit_exposure"] or 1.0
