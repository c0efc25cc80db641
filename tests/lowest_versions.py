"""Prints pip constraints that hold each direct dependency at its lower bound."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
tested = extras.pop("test")
del extras["dev"], extras["docs"]
bounds = dict(one.split(">=") for one in set(project["dependencies"]).union(*extras.values()))
for name, _, higher in (one.partition(">=") for one in tested):
    if name in bounds:  # The tests may need more than the package does.
        bounds[name] = higher
for name, version in sorted(bounds.items()):
    print(f"{name}=={version}")
