"""Run the benchmarks, or those named, and print their tables as Markdown. Each gets a process of its own."""

import os
import platform
import subprocess
import sys

NAMES = (
    "fits",
    "fixest",
    "scaling",
    "command",
    "answers",
    "effect",
    "over_time",
    "calibration",
    "diagnosis",
    "units",
    "growth",
    "corners",
    "verification",
    "reading",
    "exports",
    "projects",
    "app",
)


def main() -> int:
    names = sys.argv[1:] or NAMES
    if unknown := set(names) - set(NAMES):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join(NAMES)}.")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    failures = 0
    for name in names:
        print(f"\n## {name}\n", flush=True)
        failures += subprocess.call([sys.executable, "-m", f"benchmarks.{name}"]) != 0
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
