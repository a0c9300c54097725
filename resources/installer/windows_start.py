"""Installed as `sitecustomize` on Windows, where it runs whenever PoissCal's Python starts."""

import os
import site
import sys

# The ._pth file shuts out PYTHONPATH, but Python 3.12 still puts the user's own packages before the installed ones.
site.ENABLE_USER_SITE = False
sys.path[:] = [folder for folder in sys.path if (folder + os.sep).startswith(sys.prefix + os.sep)]

# conda's libraries load one another by PATH. A shortcut that activated the environment would go through cmd and
# PowerShell, where a console flashes and an apostrophe in the folder's name ends the command.
os.environ["PATH"] = os.path.join(sys.prefix, "Library", "bin") + os.pathsep + os.environ.get("PATH", "")
