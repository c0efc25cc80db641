"""The public surface as lines of text. `python -m tests.promises.surface` pins what is new."""

import inspect
from pathlib import Path

import gymnasium
import pettingzoo
import typer
from docs.generate import MADE_BY_USERS, MODULES, members, signature

from trefliki.cli import app
from trefliki.train.config import Config
from trefliki.train.config_file import flattened

PINNED = Path(__file__).with_name("public.txt")


def described(name, thing):
    if inspect.isfunction(thing):
        yield name + signature(thing)
    elif not inspect.isclass(thing):
        yield name
    elif issubclass(thing, BaseException | Warning):
        yield f"{name} < {', '.join(base.__name__ for base in thing.__bases__)}"
    else:
        for member in members(thing):
            found = getattr(thing, member, None)
            yield f"{name}.{member}{signature(found) if callable(found) else ''}"
        if thing.__name__ in MADE_BY_USERS:
            yield name + signature(thing)


def offered():
    from trefliki.web.app import create_app

    for module in MODULES:
        for name in module.__all__:
            yield from described(f"{module.__name__}.{name}", getattr(module, name))
    for name, command in typer.main.get_command(app).commands.items():
        for option in command.params:
            yield f"trefliki {name} {option.opts[0]} = {option.default!r}"
    for key, default in flattened(Config().model_dump()).items():
        yield f"config {key} = {default!r}"
    for route in create_app().routes:
        yield f"route {min(route.methods)} {route.path}"
    for registry in (gymnasium.registry, pettingzoo.aec_registry, pettingzoo.parallel_registry):
        yield from (f"id {name}" for name in registry if "trefliki" in name.lower())


if __name__ == "__main__":
    lines = {*PINNED.read_text("utf-8").splitlines(), *offered()}
    PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8")
