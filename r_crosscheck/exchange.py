"""A message to or from R: a folder with a file per field, raw doubles in NAME.num and lines of UTF-8 in NAME.txt."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from r_crosscheck.problem import Array


@dataclass(frozen=True)
class Reply:
    """R's fields. One that R did not send is absent."""

    numbers: dict[str, Array]
    text: dict[str, list[str]]

    def line(self, name: str) -> str:
        """A text field as one string, '' if absent."""
        return " ".join(self.text.get(name, []))


def write_message(folder: Path, fields: Mapping[str, ArrayLike | str]) -> None:
    """Make the folder and write the fields into it."""
    folder.mkdir()
    for name, value in fields.items():
        if isinstance(value, str):
            (folder / f"{name}.txt").write_text(value + "\n", encoding="utf-8")
        else:
            (folder / f"{name}.num").write_bytes(np.ascontiguousarray(value, dtype=np.float64).data)


def read_message(folder: Path) -> Reply:
    """Read every field in the folder."""
    return Reply(
        {file.stem: np.fromfile(file) for file in folder.glob("*.num")},
        {file.stem: file.read_text(encoding="utf-8", errors="replace").splitlines() for file in folder.glob("*.txt")},
    )
