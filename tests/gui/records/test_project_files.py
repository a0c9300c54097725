import subprocess
import sys
import zipfile

import pytest
from PySide6.QtWidgets import QMessageBox

from poisscal_engine.project import open_project, save_project
from poisscal_gui import settings
from poisscal_gui.records import ProjectFiles, project_files


@pytest.fixture
def files(parent, jobs, monkeypatch):
    monkeypatch.setattr(project_files, "KEEP_MILLISECONDS", 0)
    own = ProjectFiles(parent, jobs)
    yield own
    own.close()


def copies():
    return list(settings.home().glob("recovery/*/*.poisscal"))


def test_saving_asks_for_a_name_once_and_opening_gives_the_work_back(files, project, tmp_path, choose_file, settle):
    choose_file(path := tmp_path / "study.poisscal")
    assert files.unsaved(project)
    files.save(project)
    settle()
    edited = project.renamed("Analysis 1", "Main")
    assert files.path == path and not files.unsaved(project) and files.unsaved(edited)
    files.save(edited)
    settle()
    opened = []
    files.open(path, opened.append)
    settle()
    assert list(opened[0].analyses) == ["Main"] and not files.unsaved(opened[0])
    assert settings.load().recent == (str(path),)


@pytest.mark.parametrize(
    ("button", "leaves", "saves"), [("Save", 1, True), ("Don't save", 1, False), ("Cancel", 0, False)]
)
def test_the_prompt_before_losing_work(files, project, tmp_path, choose_file, settle, answer, button, leaves, saves):
    choose_file(path := tmp_path / "study.poisscal")
    left = []
    files.confirm_leaving(project, lambda: left.append(path.exists()))
    assert "not saved" in answer(button)
    settle()
    assert left == [saves] * leaves


def test_a_failed_save_does_not_go_on_to_lose_the_work(files, project, tmp_path, choose_file, settle, answer, jobs):
    choose_file(tmp_path / "absent" / "study.poisscal")
    left, refusals = [], []
    jobs.refused.connect(refusals.append)
    files.confirm_leaving(project, lambda: left.append(1))
    answer("Save")
    settle()
    assert "could not be written" in str(refusals[0])
    assert not left and files.path is None and files.unsaved(project)


def test_someone_elses_changes_are_not_replaced_unasked(files, project, tmp_path, settle, answer):
    save_project(project, path := tmp_path / "study.poisscal")
    files.open(path, lambda _: None)
    settle()
    save_project(project.renamed("Analysis 1", "Theirs"), path)
    files.save(project)
    assert "changed by someone else" in answer("Cancel")
    settle()
    assert list(open_project(path).analyses) == ["Theirs"]


def test_an_altered_trail_is_reported_on_opening(files, project, tmp_path, answer):
    save_project(project, whole := tmp_path / "whole.poisscal")
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(path := tmp_path / "altered.poisscal", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"Imported", b"Invented"))
    files.open(path, lambda _: None)
    assert "audit entry 1 has been altered" in answer("OK")


KEEP_AND_WAIT = """
import sys
from poisscal_engine.project import open_project
from poisscal_gui.records.recovery import Recovery

recovery = Recovery()
recovery.keep(open_project(sys.argv[1]).renamed("Analysis 1", "Unsaved"), print)
print("kept", flush=True)
input()
"""


def test_work_is_recovered_after_a_crash_but_not_taken_from_a_running_window(
    files, project, parent, tmp_path, answer, settle
):
    save_project(project, path := tmp_path / "study.poisscal")
    recovered = []
    with subprocess.Popen(
        [sys.executable, "-c", KEEP_AND_WAIT, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        assert b"kept" in (line.strip() for line in other.stdout)
        files.offer_recovery(recovered.append)
        assert not parent.findChildren(QMessageBox)
        other.kill()
    files.offer_recovery(recovered.append)
    answer("Ask next time")
    files.offer_recovery(recovered.append)
    answer("Recover")
    settle()
    assert list(recovered[0].analyses) == ["Unsaved"] and recovered[0].sources == project.sources
    assert files.unsaved(recovered[0]) and len(copies()) == 1
    files.close()
    assert not list(settings.home().glob("recovery/*"))


def test_the_copy_is_kept_only_while_there_is_unsaved_work(files, project, qtbot, tmp_path, choose_file, settle):
    files.keep(project)
    qtbot.waitUntil(lambda: len(copies()) == 1, timeout=60_000)
    choose_file(tmp_path / "study.poisscal")
    files.save(project)
    qtbot.waitUntil(lambda: not copies(), timeout=60_000)
    settle()
    assert files.path.exists()
