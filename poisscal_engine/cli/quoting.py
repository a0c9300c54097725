"""A word of a command as this system's shell must be given it."""

import re
import shlex
import sys

POWERSHELL = sys.platform == "win32"


def shell_word(word: str, powershell: bool = POWERSHELL) -> str:
    """The word, quoted for a POSIX shell or for PowerShell, which takes typographic single quotes for plain ones."""
    if not powershell:
        return shlex.quote(word)
    return word if re.fullmatch(r"[A-Za-z0-9_=-]+", word) else "'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'"
