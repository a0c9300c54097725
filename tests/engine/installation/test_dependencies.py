"""pyproject.toml, environment.yml and the imports must name the same libraries."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[3]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
NEEDED = [Requirement(line) for line in PROJECT["project"]["dependencies"]]


def test_the_environment_pins_every_dependency_within_its_range():
    pins = dict(re.findall(r"- ([\w-]+?)(?:-base)?==?([\w.]+)", (ROOT / "environment.yml").read_text(encoding="utf-8")))
    assert {name for name in pins if not name.startswith(("r-", "font-"))} == {
        "python",
        "r",
        "rpy2",
        *(n.name for n in NEEDED),
    }
    assert [str(one) for one in NEEDED if pins[one.name] not in one.specifier] == []


def test_the_dependencies_are_what_the_source_imports():
    modules = set()
    for package in PROJECT["tool"]["importlinter"]["root_packages"]:
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    modules |= {alias.name.split(".")[0] for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    modules.add(node.module.split(".")[0])
    modules -= {*sys.stdlib_module_names, *PROJECT["tool"]["setuptools"]["package-dir"], "rpy2", "shiboken6"}
    providers = packages_distributions() | {"PySide6": ["pyside6"]}  # PyPI splits it in three
    assert {canonicalize_name(providers.get(name, [name])[0]) for name in modules} == {one.name for one in NEEDED}
