"""Prints pip constraints that hold each direct dependency at its lower bound."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
del extras["test"], extras["dev"]
for requirement in sorted(set(project["dependencies"]).union(*extras.values())):
    print(requirement.replace(">=", "=="))
