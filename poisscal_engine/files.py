"""The one way that a file is written: whole, or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from poisscal_engine.errors import OutputError
from poisscal_engine.phrases import quoted

PathLike = str | os.PathLike[str]

_FULL = "the disk is full. Free some space, or choose another disk"
_DENIED = "permission was denied. Close it in any other program, or choose another name or folder"
_NO_FOLDER = "its folder does not exist. Create the folder, or choose another"
_CAUSES = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EFBIG: "it is larger than this disk allows. Choose another disk",
    errno.EACCES: _DENIED,
    errno.EPERM: _DENIED,
    errno.EROFS: "the disk is read-only. Choose another folder",
    errno.ENOENT: _NO_FOLDER,
    errno.ENOTDIR: _NO_FOLDER,
    errno.ENAMETOOLONG: "the name is too long. Choose a shorter one",
}


def output_error(path: PathLike, error: OSError) -> OutputError:
    """The refusal to give when the system will not write `path`."""
    cause = _CAUSES.get(error.errno or 0, f"{error.strerror or error}. Choose another name or folder")
    return OutputError(f"{quoted(path)} could not be written: {cause}.", code="cannot_write")


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """A seekable binary file that takes the place of `path` only once the block has ended and the bytes are on disk.

    Until then, and after any failure, whatever was at `path` is untouched. A link is followed, and an existing file
    keeps its permissions. A failure of the system is raised as `OutputError`.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".poisscal-{os.urandom(6).hex()}.tmp"
    try:
        replacing = target.exists()
        if replacing and not target.is_file():
            raise OSError("it is a folder or a device, not a file")
        if replacing and not os.access(target, os.W_OK):
            raise OSError("it is read-only")
        with open(draft, "xb") as file:
            if replacing:
                with suppress(OSError):  # some disks have no permissions to set
                    shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise output_error(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_bytes(path: PathLike, content: bytes) -> None:
    """Write `content` as `atomic_write` does."""
    with atomic_write(path) as file:
        file.write(content)
