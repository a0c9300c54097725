from poisscal_engine.cli import main
from poisscal_engine.project import open_project
from poisscal_gui import settings
from poisscal_gui.records import ExportDialog


def test_a_days_work_is_on_record_and_comes_back(user, tmp_path, r_home):
    settings.change(folder=str(tmp_path))
    user.open_example()
    user.menu("verify")
    user.wait()
    user.menu("duplicate")
    user.menu("undo")
    user.wait()
    user.menu("export")
    user.press("Export", user.dialog(ExportDialog))
    user.wait()
    user.choose_file(path := tmp_path / "trial.poisscal")
    user.menu("save")
    user.wait()

    saved = open_project(path)
    actions = {entry.action for entry in saved.trail.entries}
    assert actions >= {"import", "model", "fit", "verification", "undo", "export"}
    assert saved.stored("Analysis 1").verdict == "agrees"
    assert main(["run", str(path), "--no-verify", "--json", str(tmp_path / "scheduled.json")]) == 0

    user.menu("close")
    user.open(path)
    assert len(user.fit.design.clusters) == 59
    assert any("scheduled.json" in entry.detail for entry in user.workspace.history.project.trail.entries)
    assert user.live.result.analysis.verification is None  # a stored verdict is never shown as a new one
    assert not user.window.isWindowModified()
