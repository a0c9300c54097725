"""A project that 0.1.0 saved, whose analyses today's release would question or answer otherwise.

Its data are simulated: patients in sites, with dropout and Czech labels in Windows-1250.
"""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from msgspec.structs import replace

import poisscal_engine as pc
from poisscal_engine.cli import main

SAVED = Path(__file__).with_name("format-1-unasked.poisscal")


def reruns(path, capsys):
    with tempfile.TemporaryDirectory() as folder:  # the export is recorded beside the project
        assert main(["run", shutil.copy(path, folder), "--no-verify", "--json=-"]) == 0
    return {one["name"]: one for one in json.loads(capsys.readouterr().out)["project"]["analyses"]}


def test_it_opens_with_no_question_and_reproduces(capsys):
    found = reruns(SAVED, capsys)
    assert [one["reproduced"] for one in found.values()] == [True] * 6
    for code in ("informative_dropout", "wider_cluster", "weights_with_correlation", "logged_exposure"):
        notices = {notice["code"]: notice["message"] for notice in found[code]["results"]["notices"]}
        assert notices[code].startswith("This analysis was saved before PoissCal asked")


def test_it_still_reproduces_once_saved_in_the_new_format(tmp_path, capsys):
    pc.save_project(pc.open_project(SAVED), tmp_path / "again.poisscal")
    assert [one["reproduced"] for one in reruns(tmp_path / "again.poisscal", capsys).values()] == [True] * 6
    assert not pc.open_project(tmp_path / "again.poisscal").trail.alerts


def test_the_old_choices_are_recorded():
    project = pc.open_project(SAVED)
    spec = project.analyses["wider_cluster"]
    assert (spec.model.correlation, spec.model.df) == ("exchangeable", "auto-capped")
    assert project.analyses["unknown unit"].answers.unit_exposure == 1
    assert "restated" in project.trail.entries[-1].detail
    with pytest.raises(pc.QuestionError):
        pc.fit_model(project.prepare().table, replace(spec.model, accept=()))


def test_single_rows_keep_their_moment_kappa_and_counts_of_0_or_1_their_rates(capsys):
    found = reruns(SAVED.with_name("format-1-single-rows.poisscal"), capsys)
    assert {name: one["reproduced"] for name, one in found.items()} == {"kappa": True, "0 or 1": True, "supplied": True}
    assert found["kappa"]["results"]["kappa"] > 0 and found["0 or 1"]["results"]["measure"] == "rate"
