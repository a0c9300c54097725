"""The audit trail: who did what and when, each entry holding the hash of the one before."""

import datetime
import getpass
import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import msgspec

from poisscal_engine.core.notices import Notice
from poisscal_engine.core.phrases import listed

Action = Literal[
    "import", "step", "model", "presentation", "fit", "verification", "export", "undo", "open", "recompute", "alert"
]

ACTION_NAMES: dict[Action, str] = {
    "import": "Import",
    "step": "Step",
    "model": "Model change",
    "presentation": "Presentation",
    "fit": "Fit",
    "verification": "Verification",
    "export": "Export",
    "undo": "Undo or redo",
    "open": "Open",
    "recompute": "Recompute",
    "alert": "Alert",
}


def now() -> str:
    """The time in UTC, as '2026-03-01T09:30:00Z'."""
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def readable_time(time: str) -> str:
    """'2026-03-01 09:30:00 UTC'."""
    return time.replace("T", " ").replace("Z", " UTC")


def operator() -> str:
    """The name under which the user is logged in to the system."""
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # an account with no name; which is raised depends on the Python
        return "unknown"


def sha256(content: bytes) -> str:
    """The hash, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


class Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`subject` is the SHA-256 of the file or result that the entry is about, if there is one."""

    time: str
    user: str
    action: Action
    detail: str
    subject: str
    previous: str
    hash: str = ""

    @property
    def event(self) -> tuple[str, ...]:
        """What it records, wherever it stands in a chain."""
        return self.time, self.user, self.action, self.detail, self.subject

    def digest(self) -> str:
        """What `hash` should be. Each field is preceded by its length, so no text can move between fields."""
        fields = (*self.event, self.previous)
        return sha256(b"".join(b"%d:%b" % (len(field), field) for field in map(str.encode, fields)))


@dataclass(frozen=True)
class Trail:
    """Entries are only ever added."""

    entries: tuple[Entry, ...] = ()

    @property
    def head(self) -> str:
        """The last entry's hash, which depends on every entry."""
        return self.entries[-1].hash if self.entries else ""

    @cached_property
    def alerts(self) -> tuple[Entry, ...]:
        """The entries which record that a check on opening failed."""
        return tuple(entry for entry in self.entries if entry.action == "alert")

    def warning(self) -> Notice | None:
        """What has ever been found wrong with the trail. Saving again does not clear it."""
        if not self.alerts:
            return None
        found = " ".join(alert.detail for alert in self.alerts)
        advice = "The trail cannot be relied on as a record. Compare the project with a backup or a filed report."
        return Notice("audit_altered", f"{found} {advice}", about="data")

    def add(self, action: Action, detail: str, subject: str = "") -> "Trail":
        """The trail with one more entry, by the present user at the present time."""
        detail = detail.encode(errors="replace").decode()  # a file's name may hold bytes that are not text
        return self.followed_by(Entry(now(), operator(), action, detail, subject, self.head))

    def followed_by(self, entry: Entry) -> "Trail":
        """The trail with an entry that was made elsewhere linked to its end."""
        entry = msgspec.structs.replace(entry, previous=self.head)
        return Trail((*self.entries, msgspec.structs.replace(entry, hash=entry.digest())))

    def faults(self) -> list[str]:
        """A sentence for each way in which the chain is broken. Entries are numbered from 1."""
        altered, unlinked, previous = [], [], ""
        for number, entry in enumerate(self.entries, start=1):
            if entry.hash != entry.digest():
                altered.append(number)
            elif entry.previous != previous:
                unlinked.append(number)
            previous = entry.hash
        faults = []
        if altered:
            faults.append(f"The text of audit {_entries(altered)} has been altered.")
        if unlinked:
            faults.append(f"Entries have been altered, removed, added or moved just before audit {_entries(unlinked)}.")
        return faults


def _entries(numbers: list[int]) -> str:
    return f"{'entry' if len(numbers) == 1 else 'entries'} {listed(numbers)}"
