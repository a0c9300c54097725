"""Run by the installer, with the Python that it has just unpacked."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

PREFIX = Path(sys.prefix)
UNPACKED = PREFIX / "pkgs"  # removed when the installer ends

RECORDS = sorted((PREFIX / "conda-meta").glob("*.json"))


def record_hashes() -> None:
    """constructor turns off the conda check that records each file's hash, and qualification needs them."""
    for path in RECORDS:
        record = json.loads(path.read_bytes())
        record["paths_data"]["paths"] = [
            {"_path": name, "path_type": "softlink"}
            if (PREFIX / name).is_symlink()
            else {"_path": name, "path_type": "hardlink", "sha256_in_prefix": sha256(PREFIX / name)}
            for name in record["files"]
            if not name.endswith(".pyc")
        ]
        path.write_text(json.dumps(record), encoding="utf-8")


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def install_wheels() -> None:
    pip = [sys.executable, "-I", "-m", "pip", "--isolated", "install", "--quiet", "--root-user-action=ignore"]
    subprocess.check_call([*pip, "--no-index", "--no-deps", "--no-warn-script-location", *UNPACKED.glob("*.whl")])


def shut_out_user_packages() -> None:
    """Otherwise a NumPy in the user's home folder would be imported in place of the installed one."""
    if sys.platform == "win32":  # where a pyvenv.cfg beside python.exe would make the folder above it the prefix
        paths = PREFIX / f"python{sys.version_info.major}{sys.version_info.minor}._pth"
        paths.write_text("DLLs\nLib\n.\nimport site\n", encoding="utf-8")
        shutil.copyfile(UNPACKED / "windows_start.py", PREFIX / "Lib" / "sitecustomize.py")
    else:
        (PREFIX / "pyvenv.cfg").write_text("include-system-site-packages = false\n", encoding="utf-8")


def gather_licences() -> None:
    """Copy the licence files of every conda package and wheel into one folder, and name each package's licence."""
    for folder in UNPACKED.glob("*/info/licenses"):
        shutil.copytree(folder, PREFIX / "licences" / folder.parents[1].name)
    for wheel in UNPACKED.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            names = [name for name in archive.namelist() if re.search(r"-info/.*(LICEN|COPYING|METADATA)", name, re.I)]
            archive.extractall(PREFIX / "licences", names)
    records = (json.loads(path.read_bytes()) for path in RECORDS)
    lines = (f"{record['name']} {record['version']}: {record.get('license', 'not stated')}\n" for record in records)
    (PREFIX / "licences" / "conda-packages.txt").write_text("".join(lines), encoding="utf-8")


def make_shortcut() -> None:
    """An account with no desktop can still use the commands, so a failure here is printed but does not end the work."""
    conda = next(PREFIX.glob("_conda*"))
    subprocess.call([conda, "menuinst", "--prefix", PREFIX, "--root-prefix", PREFIX, "--install", "poisscal"])


if __name__ == "__main__":
    record_hashes()
    install_wheels()
    shut_out_user_packages()
    gather_licences()
    make_shortcut()
