"""Starting the app, as a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*arguments, **variables):
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in displays} | variables
    return subprocess.run(
        [sys.executable, *arguments], env=environment, cwd=ROOT, capture_output=True, text=True, timeout=120
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("variables", [{}, {"QT_QPA_PLATFORM": "no-such-platform"}])
def test_with_no_usable_display_it_points_to_the_command(variables):
    ended = run("-m", "poisscal_gui", **variables)
    assert ended.returncode == 2
    assert "poisscal fit" in ended.stderr
    assert "Traceback" not in ended.stderr


def test_the_window_needs_no_heavy_library():
    loaded = set(run("-c", "import sys, poisscal_gui.app, poisscal_gui.window; print(*sys.modules)").stdout.split())
    assert "poisscal_gui.window" in loaded
    assert not loaded & {"pandas", "scipy", "matplotlib"}
