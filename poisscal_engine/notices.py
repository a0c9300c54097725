"""What the user should know about a result, and the one-click changes that answer it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Remedy:
    """New values for fields of the model's specification, or of the options that a file is read with."""

    label: str
    changes: Mapping[str, Any]
    target: Literal["model", "read"] = "model"


@dataclass(frozen=True)
class Notice:
    """`code` is stable for scripts; `about` says which result the notice stands beside."""

    code: str
    message: str
    level: Literal["note", "warning"] = "warning"
    about: Literal["data", "model", "errors", "correlation", "answers", "calibration", "verification"] = "model"
    remedies: tuple[Remedy, ...] = ()

    def to_json(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message, "level": self.level}
