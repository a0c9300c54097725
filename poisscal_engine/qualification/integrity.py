"""Installed files against their recorded hashes, or a checkout against its commit."""

import shutil
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from poisscal_engine.core.file_origins import file_sha256
from poisscal_engine.core.phrases import counted, listed
from poisscal_engine.core.progress import Progress
from poisscal_engine.qualification.cases import Case, Finding, Requirement, Setting, judged
from poisscal_engine.qualification.packages import Package, find, installed_packages, wheel_package
from r_crosscheck.locate import NO_CONSOLE

ROOT = Path(__file__).resolve().parents[2]
CHECKOUT_FOLDERS = ("poisscal_engine", "poisscal_gui", "r_crosscheck", "resources", "docs")
REWRITTEN_IN_USE = (".pyc", "lib/R/etc/Makeconf", "lib/R/etc/ldpaths", "lib/R/doc/html/packages.html")
"""Python rewrites its bytecode; activating a conda environment or adding an R package rewrites the others."""


def own_files(setting: Setting) -> Finding:
    """Check the files of the copy of PoissCal that is running, whatever else is installed."""
    distribution = find("poisscal")
    package = wheel_package(distribution) if distribution else None
    if not (package and package.root.resolve() == ROOT and package.hashes):
        return against_commit(ROOT)
    folders = {name.split("/")[0] for name in package.hashes if name.endswith("/__init__.py")}
    present = (path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in (".py", ".R"))
    if added := sorted({path.relative_to(ROOT).as_posix() for path in present} - set(package.hashes)):
        return Finding("failed", f"Code was added after installation: {listed(added)}. Install PoissCal again.")
    return against_hashes([package], setting.progress)


def against_hashes(packages: Sequence[Package], progress: Progress) -> Finding:
    """Where two packages install the same path, either one's hash is accepted."""
    recorded: defaultdict[Path, set[str]] = defaultdict(set)
    for package in packages:
        for name, digest in (package.hashes or {}).items():
            if not name.endswith(REWRITTEN_IN_USE):
                recorded[package.root / name].add(digest)
    altered = []
    pool = ThreadPoolExecutor(4)
    try:
        for done, (path, found) in enumerate(zip(recorded, pool.map(_sha256, recorded), strict=True)):
            if done % 500 == 0:
                progress(f"Checking files: {done:,} of {len(recorded):,}")
            if found not in recorded[path]:
                altered.append(str(path))
    finally:
        pool.shutdown(cancel_futures=True)
    total = f"{counted(len(recorded), 'file')} in {counted(len(packages), 'package')}"
    if altered:
        return Finding("failed", f"Altered, missing or unreadable, of {total}: {listed(altered)}. Install again.")
    if unrecorded := [package.name for package in packages if package.hashes is None]:
        return Finding("not_run", f"No hashes were recorded for {listed(unrecorded)}. Use run.py or the installer.")
    return Finding("passed", f"{total} match the SHA-256 hashes recorded at installation.")


def against_commit(root: Path) -> Finding:
    """A checkout was never installed, so its record is the commit."""

    def git(*arguments: str) -> list[str]:
        command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
        done = subprocess.run(command, capture_output=True, check=True, encoding="utf-8", creationflags=NO_CONSOLE)
        return done.stdout.splitlines()

    if not ((root / ".git").exists() and shutil.which("git")):
        return Finding("not_run", "This folder has no recorded hashes. Use a git clone, the wheel or the installer.")
    [commit] = git("rev-parse", "HEAD")
    changed = [line[3:] for line in git("status", "--porcelain", "--untracked-files=all", "--", *CHECKOUT_FOLDERS)]
    total = counted(len(git("ls-files", "--", *CHECKOUT_FOLDERS)), "file")
    evidence = f"Changed since commit {commit}: {listed(changed)}." if changed else f"{total} match commit {commit}."
    return judged(not changed, evidence)


def _sha256(path: Path) -> str | None:
    try:
        return file_sha256(path)
    except OSError:
        return None


CASES = (
    Case(Requirement.R1, "PoissCal's own files are unchanged.", own_files),
    Case(
        Requirement.R1,
        "The files of the packages that it needs are unchanged.",
        lambda setting: against_hashes(installed_packages(), setting.progress),
    ),
)
