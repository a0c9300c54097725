"""Finding R."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

HOME_VARIABLE = "POISSCAL_R_HOME"
Place = str | os.PathLike[str] | None


def find_r(r_home: Place = None) -> Path | None:
    """R's home folder. A place that was chosen, here or by POISSCAL_R_HOME, is the only one looked at."""
    chosen = chosen_place(r_home)
    places = [Path(chosen).expanduser()] if chosen else _usual_places()
    return next(filter(None, map(_home_at, places)), None)


def chosen_place(r_home: Place) -> str:
    """Where the user said that R is, or ''."""
    return os.fspath(r_home) if r_home else os.environ.get(HOME_VARIABLE, "")


def is_own(home: Path) -> bool:
    """Whether this R came with the app's environment."""
    return any(home == place.resolve() for place in _own_places())


def rscript(home: Path) -> Path:
    """The program that runs a script under this R."""
    return home / "bin" / ("Rscript.exe" if sys.platform == "win32" else "Rscript")


def _own_places() -> list[Path]:
    return [Path(prefix, "lib", "R") for prefix in (sys.prefix, sys.base_prefix) if Path(prefix, "conda-meta").is_dir()]


def _usual_places() -> Iterator[Path]:
    yield from _own_places()
    yield from map(Path, filter(None, [os.environ.get("R_HOME"), shutil.which("R")]))
    # Where R's installers put it; a desktop launcher's PATH may not lead there.
    if sys.platform == "win32":
        installed = Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "R").glob("R-*")
        yield from sorted(installed, reverse=True)
    elif sys.platform == "darwin":
        yield Path("/Library/Frameworks/R.framework/Resources")


def _home_at(place: Path) -> Path | None:
    """The home that `place` stands for: itself, the prefix that R is under, R's program or the folder of that."""
    if place.stem in ("R", "Rscript") and os.path.isfile(place):
        try:
            asked = [str(place.with_stem("R")), "RHOME"]
            place = Path(subprocess.check_output(asked, text=True, timeout=20).splitlines()[-1].strip())
        except (OSError, subprocess.SubprocessError, IndexError):
            return None
    if place.name == "bin":
        place = place.parent
    for home in (place, place / "lib" / "R", place / "lib64" / "R"):
        if os.path.isfile(rscript(home)) and os.path.isdir(home / "library" / "base"):
            return home.resolve()
    return None
