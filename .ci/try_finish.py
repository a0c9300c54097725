"""Run the Windows installer's finishing step as the installer does, and use what it leaves. See .ci/windows.

The arguments are a folder of unpacked packages, and an environment that has menuinst.
"""

import contextlib
import ctypes
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from ctypes import wintypes
from pathlib import Path

import psutil
from PIL import Image
from pip._vendor.distlib.scripts import ScriptMaker

ROOT = Path(__file__).resolve().parents[1]
WINDOWS = os.environ["SYSTEMROOT"]
WM_CLOSE, QUERY_PROCESS = 0x0010, 0x1000
PLACES = {"poisscal.json": "Menu", "finish.py": "pkgs", "windows_start.py": "pkgs", "post_install.bat": "pkgs"}

CONDA = """\
import sys
from menuinst.cli import main
from menuinst.platforms.win import WindowsMenu
sys.modules["menuinst.utils"].user_is_admin = lambda: False  # Wine takes every user for an administrator
WindowsMenu.quick_launch_location = None  # a folder that Wine 8 lacks
main(sys.argv[2:])
"""


def finish(prefix: Path, menuinst: Path) -> None:
    """`_conda.exe` is a stand-in, which passes `_conda menuinst ...` on to the real menuinst."""
    for name, folder in PLACES.items():
        (prefix / folder).mkdir(exist_ok=True)
        shutil.copyfile(ROOT / "resources" / "installer" / name, prefix / folder / name)
    Image.open(ROOT / "resources" / "icons" / "poisscal.png").save(prefix / "Menu" / "poisscal.ico")
    (prefix / ".nonadmin").touch()
    maker = ScriptMaker(None, str(prefix))
    maker.variants, maker.executable = {""}, str(menuinst / "python.exe")
    maker.script_template = CONDA
    maker.make("_conda = menuinst.cli:main")

    path = [prefix, prefix / "Library" / "bin", prefix / "Scripts", WINDOWS, Path(WINDOWS, "system32")]
    environment = os.environ | {"PREFIX": str(prefix), "PATH": os.pathsep.join(map(str, path))}
    subprocess.check_call(["cmd", "/D", "/C", prefix / "pkgs" / "post_install.bat"], env=environment)
    shutil.rmtree(prefix / "pkgs")
    assert "python 3." in (prefix / "licences" / "conda-packages.txt").read_text(encoding="utf-8")
    assert any((prefix / "licences").glob("python-3*/*")) and any((prefix / "licences").glob("typst-*/*"))


def use_commands(prefix: Path) -> None:
    """With nothing activated, and with a broken NumPy in each place where a user might have one."""
    stray = prefix.parent / "stray"
    for folder in (stray, stray / "Python312" / "site-packages"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "numpy.py").write_text("raise SystemExit('This NumPy is not the installed one.')", encoding="utf-8")
    os.environ.update(PYTHONPATH=str(stray), PYTHONUSERBASE=str(stray))

    def run(program: str, *arguments: str | Path) -> str:
        command = [prefix / program, *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", cwd=prefix.parent).stdout

    assert str(prefix / "Library" / "bin") in run("python.exe", "-Xutf8", "-c", "import os; print(os.getenv('PATH'))")
    data = next(prefix.glob("Lib/site-packages/poisscal_resources/**/epilepsy.csv"))
    model = ["--count=seizures", "--cluster=patient", "--exposure=weeks", "--terms=arm*phase"]
    report = prefix.parent / "résumé.pdf"
    report.unlink(missing_ok=True)
    assert "χ²" in run("Scripts/poisscal.exe", "fit", data, *model, "--no-verify", "--report", report)
    assert report.read_bytes().startswith(b"%PDF")
    cases = json.loads(run("Scripts/poisscal.exe", "qualify", "--json", "-"))["cases"]
    print("Qualification, with no R:", dict(Counter(case["outcome"] for case in cases)))
    wrong = [case for case in cases if case["outcome"] != "passed" and not needs_r(case)]
    assert not wrong, wrong


def needs_r(case: dict[str, str]) -> bool:
    return case["outcome"] == "not_run" and "geepack" in case["evidence"]


def open_shortcut(prefix: Path) -> None:
    """It must open the window through no program that has a console, and the app must end when that is closed."""
    programs = Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs")
    os.startfile(programs / "PoissCal" / "PoissCal.lnk")
    user32, deadline, owner = ctypes.windll.user32, time.monotonic() + 120, wintypes.DWORD()
    while not (window := user32.FindWindowW(None, "PoissCal")) or not user32.IsWindowVisible(window):
        assert time.monotonic() < deadline, "No window opened."
        time.sleep(0.2)
    user32.GetWindowThreadProcessId(window, ctypes.byref(owner))
    app = psutil.Process(owner.value)
    try:
        started = [program_of(pid) for pid in (app.pid, app.ppid())]
        assert started == [prefix / "pythonw.exe", prefix / "Scripts" / "poisscal-gui.exe"], started
        assert psutil.Process(app.ppid()).ppid() == os.getpid()
        time.sleep(10)  # it loads the engine behind the window
        user32.PostMessageW(window, WM_CLOSE, 0, 0)
        assert app.wait(60) == 0
    finally:
        with contextlib.suppress(psutil.Error):
            app.kill()


def program_of(pid: int) -> Path:
    """psutil's way of asking is one that Wine 8 lacks."""
    name, size, kernel32 = ctypes.create_unicode_buffer(1024), wintypes.DWORD(1024), ctypes.windll.kernel32
    kernel32.QueryFullProcessImageNameW(kernel32.OpenProcess(QUERY_PROCESS, False, pid), 0, name, ctypes.byref(size))
    return Path(name.value)


if __name__ == "__main__":
    folder, tools = map(Path, sys.argv[1:])
    finish(folder, tools)
    use_commands(folder)
    open_shortcut(folder)
    print("The finishing step passed.")
