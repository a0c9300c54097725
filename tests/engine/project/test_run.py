import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from poisscal_engine.analyses.specification import AnalysisSpec
from poisscal_engine.cli import main
from poisscal_engine.data import Source
from poisscal_engine.pipeline.json_output import encode_json
from poisscal_engine.project import Project, StoredResult, open_project, save_project
from poisscal_engine.project.audit import sha256
from poisscal_engine.report.run_exports import open_with_exports

FORMAT_1 = Path(__file__).with_name("format-1.poisscal")


@pytest.fixture
def run(capsys):
    def command(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if printed.out.startswith("{") else printed.out, printed.err

    return command


def test_a_saved_fit_is_reproduced_and_verified_without_its_data_file(run, source, tmp_path, r_home):
    (data := tmp_path / "panel.csv").write_bytes(source.data)
    path, report = tmp_path / "study.poisscal", tmp_path / "report.txt"
    model = ["--count", "y", "--cluster", "id", "--exposure", "weeks", "--terms", "arm + x"]
    _, fitted, _ = run("fit", data, *model, "--json", "-", "--report", report, "--save", path)
    data.unlink()
    before = path.read_bytes()

    status, again, errors = run("run", path, "--json", "-", "--report", report)
    assert (status, errors) == (0, "")
    assert again["coefficients"] == fitted["coefficients"] and again["verification"]["verdict"] == "agrees"
    (analysis,) = again["project"]["analyses"]
    assert (analysis["reproduced"], analysis["stored_verdict"]) == (True, "agrees")
    assert "The stored results are reproduced" in report.read_text("utf-8")
    assert path.read_bytes() == before
    actions = [entry.action for entry in open_project(path).trail.entries]
    assert actions == ["import", "model", "fit", "verification", "export", "export", "open"]
    assert run("run", path, "--json", "-", "--no-verify")[1]["verification"] == {"verdict": "not_run"}


def test_a_stored_number_that_does_not_come_again_exits_3(run, source, spec, result_of, tmp_path):
    project = Project.of([source], (), spec)
    record = result_of(project).record
    record.results["coefficients"][2]["estimate"] *= 1.0001
    record.read_as[source.name] = record.read_as[source.name].changed(header_row=2)
    save_project(project.with_result(StoredResult(encode_json(record), record)), path := tmp_path / "old.poisscal")
    status, text, errors = run("run", path, "--no-verify")
    assert status == 3 and "coefficients[2].estimate was" in errors
    assert "header_row was 2 and is now 1" in errors
    assert "The results differ from those stored" in text


def test_a_stored_result_that_is_now_refused_exits_3(run, source, spec, result_of, tmp_path):
    project = Project.of([source], (), replace(spec, model=replace(spec.model, count="absent")))
    save_project(project, path := tmp_path / "old.poisscal")
    assert run("run", path, "--no-verify")[0] == 2
    record = replace(result_of(Project.of([source], (), spec)).record, inputs=project.inputs("Analysis 1"))
    save_project(project.with_result(StoredResult(encode_json(record), record)), path)
    status, _, errors = run("run", path, "--no-verify")
    assert status == 3 and "not reproduced" in errors and "absent" in errors


def test_alterations_are_reported(run, saved, edit):
    edit(saved, lambda members: members["audit.json"][0].update(user="someone else"))
    status, results, errors = run("run", saved, "--no-verify", "--json", "-")
    assert status == 3 and "audit entry 1" in errors and not results["project"]["audit"]["intact"]
    edit(saved, lambda members: members.update({name: b"y\n1\n" for name in members if name.startswith("data/")}))
    status, text, errors = run("run", saved)
    assert (status, text) == (2, "") and "has been altered" in errors


def test_an_unfinished_analysis_does_not_stop_the_others(run, project, tmp_path):
    save_project(project.with_analysis("Draft", AnalysisSpec()), path := tmp_path / "two.poisscal")
    status, results, _ = run("run", path, "--no-verify", "--json", "-", "--report", tmp_path / "both.html")
    assert status == 0
    assert [(one["reproduced"], bool(one["refusal"])) for one in results["project"]["analyses"]] == [
        (True, False),
        (None, True),
    ]
    assert "Draft" in (tmp_path / "both.html").read_text("utf-8")
    assert "It has “Analysis 1” and “Draft”" in run("run", path, "--analysis", "Other")[2]


def test_a_project_in_format_1_opens_whole_and_is_reproduced(run, tmp_path):
    """The file must never be made again: it stands for those that users have."""
    path = shutil.copy(FORMAT_1, tmp_path)
    project = open_project(path)
    assert (len(project.sources), len({type(step) for step in project.steps})) == (3, 11)
    save_project(project, path)
    for file in (shutil.copy(FORMAT_1, tmp_path / "untouched.poisscal"), path):
        status, results, errors = run("run", file, "--no-verify", "--json", "-")
        assert (status, errors) == (0, "")
        found = [(one["reproduced"], one["stored_verdict"]) for one in results["project"]["analyses"]]
        assert found == [(True, "agrees"), (True, "partly_checked"), (True, "not_run")]


def test_a_command_saves_over_its_own_project_but_not_over_later_work(run, source, spec, tmp_path):
    (data := tmp_path / "panel.csv").write_bytes(source.data)
    path = tmp_path / "study.poisscal"
    command = ["fit", data, "--count=y", "--cluster=id", "--no-verify", "--save", path]
    assert run(*command)[0] == run(*command, "--terms=arm")[0] == 0
    save_project(open_project(path).with_analysis("Sensitivity", spec), path)
    before = path.read_bytes()
    status, _, errors = run(*command)
    assert (status, path.read_bytes()) == (2, before) and "Choose another name" in errors


@pytest.fixture
def saved(source, spec, tmp_path):
    save_project(Project.of([source], (), spec), path := tmp_path / "study.poisscal")
    return path


def exports_of(project):
    return [entry for entry in project.trail.entries if entry.action == "export"]


def test_each_export_enters_the_trail_once_and_the_project_is_not_written_to(run, saved, source, tmp_path):
    before, report, results = saved.read_bytes(), tmp_path / "report.txt", tmp_path / "results.json"
    (newer := tmp_path / "newer.csv").write_bytes(source.data)
    assert run("run", saved, "--no-verify")[0] == 0 and not list(tmp_path.glob("*.exports"))
    assert run("run", saved, "--no-verify", "--report", report, "--name-clusters")[0] == 0
    assert run("run", saved, "--no-verify", "--data", newer, "--json", results)[0] == 0
    assert saved.read_bytes() == before

    project = open_with_exports(saved)
    details = {entry.subject: entry.detail for entry in exports_of(project)}
    assert len(details) == 2 and not project.trail.faults()
    assert "naming clusters, as “report.txt”" in details[sha256(report.read_bytes())]
    assert "on “newer.csv”" in details[sha256(results.read_bytes())]
    run("run", saved, "--no-verify", "--report", report)
    assert "results.json" in report.read_text("utf-8")
    save_project(open_with_exports(saved), saved)
    assert len(exports_of(open_project(saved))) == len(exports_of(open_with_exports(saved))) == 3


def test_another_project_of_the_same_name_does_not_take_the_exports(run, saved, source, spec):
    run("run", saved, "--no-verify", "--json=-")
    assert len(exports_of(open_with_exports(saved))) == 1
    save_project(Project.of([Source("other.csv", source.data)], (), spec), saved)
    assert not exports_of(open_with_exports(saved))


@pytest.mark.parametrize("edit", [(b"Exported", b"Imported"), (b"{", b"")])
def test_an_altered_record_of_an_export_exits_3(run, saved, tmp_path, edit):
    run("run", saved, "--no-verify", "--json=-")
    (record,) = tmp_path.glob("*.exports/*.json")
    record.write_bytes(record.read_bytes().replace(*edit))
    status, _, errors = run("run", saved, "--no-verify")
    assert status == 3 and f"{record.name}”, has been altered" in errors


def test_an_export_that_cannot_be_recorded_is_written_with_a_warning(run, saved, tmp_path):
    (tmp_path / "study.poisscal.exports").write_text("someone's file")
    status, _, errors = run("run", saved, "--no-verify", "--report", tmp_path / "report.txt")
    assert status == 0 and "not in the audit trail" in errors and (tmp_path / "report.txt").exists()
