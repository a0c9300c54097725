"""What is kept, and what is dropped, while the user turns between analyses and files."""

import threading

import pandas as pd
import pytest

from poisscal_engine.examples import EPILEPSY
from poisscal_gui import computing, live, settings

AGREES = "Agrees with geepack"


@pytest.fixture
def held_r(monkeypatch, r_home):
    """Verification waits until it is set. Its `calls` are the analyses that R was given."""
    release = threading.Event()
    release.calls = []

    def waiting(project, name, *arguments):
        release.calls.append(name)
        while not release.wait(0.005):
            arguments[-1]("")
        return computing.verified(project, name, *arguments)

    monkeypatch.setattr(live, "verified", waiting)
    return release


def use_second_file(user, path, patients):
    table = pd.read_csv(EPILEPSY.path).query(f"patient <= {patients}")
    path.parent.mkdir(exist_ok=True)
    table.to_csv(path, index=False)
    user.turn_to("Calibration")
    user.choose("source", "A second file", "calibration")
    user.choose_file(path)
    user.choose("second_file", "Open a file…", "calibration")
    user.wait()
    return table.seizures.sum()


def test_verification_carries_on_behind_another_analysis_and_its_verdict_stays_its_own(user, held_r):
    user.open_example()
    user.menu("verify")
    user.until(lambda: held_r.calls)
    user.menu("verify")  # asking twice does not start it afresh
    settings.change(verify_automatically=True)
    user.menu("duplicate")
    assert user.badge == "Verifying with R"
    user.choose("correlation", "Independence")
    user.until(lambda: not user.live.fitting)
    assert user.badge == "Not verified: R is busy"
    held_r.set()
    user.until(lambda: user.live.results["Analysis 1"].analysis.verification)
    assert user.badge != AGREES
    user.wait()
    assert user.badge == AGREES
    user.pick(user.workspace.analyses, "Analysis 1")
    assert user.badge == AGREES
    assert user.fit.spec.correlation == "exchangeable"
    assert held_r.calls == ["Analysis 1", "Analysis 2"]


def test_verification_stops_once_no_analysis_has_its_model(user, held_r):
    user.open_example()
    user.menu("verify")
    user.menu("new")
    assert user.window.jobs.busy(live.VERIFY)
    user.pick(user.workspace.analyses, "Analysis 1")
    user.choose("correlation", "Independence")
    assert not user.window.jobs.busy(live.VERIFY)


@pytest.mark.usefixtures("r_home")
def test_a_second_file_for_one_analysis_leaves_the_verdict_of_another(user, tmp_path):
    user.open_example()
    user.menu("verify")
    user.wait()
    user.menu("duplicate")
    use_second_file(user, tmp_path / "later.csv", 40)
    user.pick(user.workspace.analyses, "Analysis 1")
    assert user.badge == AGREES


def test_a_second_file_of_the_same_name_replaces_only_its_own_use(user, tmp_path):
    user.open_example()
    north = use_second_file(user, tmp_path / "north" / "data.csv", 30)
    user.menu("duplicate")
    use_second_file(user, tmp_path / "south" / "data.csv", 40)
    corrected = use_second_file(user, tmp_path / "south" / "data.csv", 50)
    assert len(user.workspace.history.project.sources) == 3
    for name, events in (("Analysis 1", north), ("Analysis 2", corrected)):
        user.pick(user.workspace.analyses, name)
        user.wait()
        assert user.live.result.analysis.calibration.groups.observed.sum() == events


def test_rows_that_the_fit_leaves_out_are_counted_on_every_page(user):
    user.open_example()
    assert "leaves out" not in user.window.status.summary.text()
    user.type("without_clusters", "49")
    user.wait()
    assert user.window.status.summary.text().endswith("The fit leaves out 5 rows")
