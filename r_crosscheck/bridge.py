"""The R process under rpy2, run as a program in the session's folder: it answers a request per line of input."""

import sys
from typing import Any


def main() -> None:
    """Embed R, load the script named on the command line, and serve until the input ends."""
    from rpy2.rinterface_lib import embedded

    options: Any = ("rpy2", "--quiet", "--vanilla")  # rpy2 annotates this as a tuple of one
    embedded.set_initoptions(options)
    from rpy2 import rinterface

    rinterface.initr(interactive=False)
    rinterface.baseenv["source"](sys.argv[1])
    rinterface.globalenv["greet"]()
    for _line in sys.stdin:
        rinterface.globalenv["answer"]()


if __name__ == "__main__":
    main()
