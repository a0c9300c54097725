"""A project that 0.1.0 saved from a simulated file, some of whose columns are read in another way today.

Months written 10.2021 were decimals, those written Oct-21 were in alphabetical order, and ids 1E2 and 10E1 were one.
"""

import json
import shutil
from pathlib import Path

from poisscal_engine.cli import main

SAVED = Path(__file__).with_name("format-1-readings.poisscal")


def test_each_analysis_reproduces_or_says_what_differs(capsys, tmp_path):
    assert main(["run", str(shutil.copy(SAVED, tmp_path)), "--no-verify", "--json=-"]) == 3
    found = {one["name"]: one for one in json.loads(capsys.readouterr().out)["project"]["analyses"]}
    assert found["Analysis 1"]["reproduced"]
    assert found["ids"]["refusal"]["code"] == "codes_or_numbers"
    for name in ("dotted months", "named months"):
        places = [difference["where"] for difference in found[name]["differences"]]
        assert "coefficients[1].estimate" in places
        assert not [place for place in places if place.startswith("read_as")]
