"""The command among folders, locks and pipes as each system has them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import poisscal_engine as pc
from poisscal_engine.cli import main
from poisscal_engine.cli.equivalent import equivalent
from poisscal_engine.data import Source
from poisscal_engine.examples import EPILEPSY

MODEL = ["--count=seizures", "--cluster=patient", "--exposure=weeks", "--terms=arm*phase"]
COMMAND = [sys.executable, "-c", "import sys; from poisscal_engine.cli import main; sys.exit(main())"]


def test_piped_output_is_utf_8():
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    printed = subprocess.check_output([*COMMAND, "fit", EPILEPSY.path, *MODEL, "--no-verify"], env=environment)
    assert "Mancl–DeRouen" in printed.decode() and "χ²" in printed.decode()


@pytest.mark.parametrize("bridge", ["rpy2", "Rscript"])
def test_verification_agrees_with_spaces_and_accents_in_the_home_and_temporary_folders(r_home, tmp_path, bridge):
    if bridge == "rpy2":
        pytest.importorskip("rpy2")
    (folder := tmp_path / "Zoë Åström").mkdir()
    places = dict.fromkeys(("HOME", "TMPDIR", "TMP", "TEMP", "POISSCAL_HOME"), str(folder))
    command = [*COMMAND, "fit", shutil.copy(EPILEPSY.path, folder), *MODEL, "--json=-"]
    printed = subprocess.check_output(command, env=os.environ | places | {"POISSCAL_R_BRIDGE": bridge})
    assert json.loads(printed)["verification"]["verdict"] == "agrees"


@pytest.mark.parametrize("depth", [2, 6], ids=["long", "over 260 characters"])
def test_a_path_with_accents(tmp_path, depth):
    folder = tmp_path.joinpath(*["Výsledky léčby 研究 " + "x" * 30] * depth)
    try:
        folder.mkdir(parents=True)
        os.path.realpath(folder)
    except OSError:
        pytest.skip("this Windows, like Wine 8, cannot make or resolve a path of over 260 characters")
    data, outputs = shutil.copy(EPILEPSY.path, folder / "données.csv"), ["é.pdf", "é.docx", "é.xlsx", "é.poisscal"]
    flags = [f"--{'save' if name.endswith('cal') else 'report'}={folder / name}" for name in outputs]
    assert main(["fit", str(data), *MODEL, "--no-verify", *flags]) == 0
    assert main(["run", str(folder / "é.poisscal"), "--no-verify"]) == 0
    assert sorted(path.name for path in folder.iterdir()) == sorted([*outputs, "données.csv"])


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks a file that is open")
def test_a_report_that_another_program_holds_open_is_left_whole(tmp_path, capsys):
    command = ["fit", str(EPILEPSY.path), *MODEL, "--no-verify", f"--report={tmp_path / 'a.xlsx'}"]
    assert main(command) == 0
    with open(tmp_path / "a.xlsx", "rb") as held:
        before = held.read()
        assert main([*command, "--level=0.9"]) == 2
    assert "Close it in any other program" in capsys.readouterr().err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
    assert main([*command, "--level=0.9"]) == 0


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell 7 is not installed")
def test_powershell_passes_the_equivalent_command_on_as_it_is_meant(tmp_path):
    name = """it's ‘$(x)’ `a` "b" é"""
    spec = pc.AnalysisSpec(model=pc.ModelSpec(count=name, cluster="a b", reference={"x": "1,5"}, terms=(("x",),)))
    code = equivalent(pc.Project.of([Source("my data.csv", b"")], (), spec), "Analysis 1")
    echo = f"& '{sys.executable}' -c 'import json, sys; print(json.dumps(sys.argv[1:]))'"
    (tmp_path / "a.ps1").write_text(code.command(powershell=True).replace("poisscal", echo, 1), encoding="utf-8-sig")
    assert json.loads(subprocess.check_output(["pwsh", "-NoProfile", tmp_path / "a.ps1"])) == list(code.arguments[1:])


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_git_for_windows_changes_no_line_end(tmp_path):
    """It checks files out with CRLF unless told otherwise, which would change the hashes that qualification checks."""
    files = {"fit.R": b"1\n2\n", "unix.csv": b"a\n1\n", "windows.csv": b"a\r\n1\r\n"}
    shutil.copy(Path(__file__).parents[2] / ".gitattributes", tmp_path)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for command in ("init", "add .", "checkout-index --all --prefix=out/"):
        subprocess.run(["git", "-c", "core.autocrlf=true", *command.split()], cwd=tmp_path, check=True)
    assert {name: (tmp_path / "out" / name).read_bytes() for name in files} == files
