import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """So that the tests leave no record of their files among the user's."""
    os.environ["POISSCAL_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session", autouse=True)
def _fonts(tmp_path_factory):
    """Off screen, Qt finds no fonts on Windows and draws wide boxes. Give it the one that it uses on Linux."""
    if sys.platform == "win32":
        import matplotlib

        os.environ["QT_QPA_FONTDIR"] = folder = str(tmp_path_factory.mktemp("fonts"))
        for font in Path(matplotlib.get_data_path(), "fonts", "ttf").glob("DejaVuSans*.ttf"):
            shutil.copy(font, folder)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the folder of public data, ../shared, is absent")
    return SHARED


@pytest.fixture
def panel():
    """60 simulated clusters of up to five visits, with skipped visits and single-row clusters."""
    rng = np.random.default_rng(20)
    clusters, visits = 60, 5
    rows = clusters * visits
    table = pd.DataFrame(
        {
            "id": np.repeat(np.arange(1, clusters + 1), visits),
            "visit": np.tile(np.arange(1, visits + 1), clusters),
            "weeks": rng.uniform(1, 4, rows).round(2),
            "arm": np.repeat(np.resize(["control", "high", "low"], clusters), visits),
            "x": rng.normal(size=rows).round(3),
            "w": rng.uniform(0.5, 2, rows).round(2),
        }
    )
    frailty = np.repeat(rng.gamma(6, 1 / 6, clusters), visits)
    log_rate = 0.4 + 0.2 * table.x + table.arm.map({"control": 0, "low": -0.2, "high": -0.4})
    table.insert(2, "y", rng.poisson(frailty * table.weeks * np.exp(log_rate)))
    kept = (rng.random(rows) < 0.8) & (table.id > 3) | (table.visit == table.id % visits + 1)
    return table[kept].reset_index(drop=True)


@pytest.fixture(scope="session")
def r_home():
    """The R that verification would use. Its absence skips a test, except in CI."""
    from r_crosscheck.locate import find_r, rscript

    home = find_r()
    if home is None or subprocess.run([rscript(home), "--vanilla", "-e", "library(geepack)"]).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no R with geepack")
    return home
