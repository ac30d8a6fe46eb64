"""Print the requirements of the package and its tests, each pinned to its lowest version."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
needed, extras = project["dependencies"], project["optional-dependencies"]
if unbounded := [requirement for requirement in needed if ">=" not in requirement]:
    sys.exit(f"Give a lowest version for {', '.join(unbounded)} in pyproject.toml.")
for requirement in needed + extras["dask"] + extras["test"]:
    if ">=" in requirement:
        print(requirement.replace(">=", "==", 1))
