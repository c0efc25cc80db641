"""The public surface as lines of text. `python -m tests.promises.surface` pins what is new."""

import dataclasses
import inspect
from pathlib import Path

import gymnasium
import pettingzoo
import typer

import trefliki.arena
import trefliki.errors
import trefliki.jax
import trefliki.openspiel
import trefliki.solver
import trefliki.train
from trefliki.agents.agent import SeatedAgent
from trefliki.cli import app
from trefliki.envs.base import Keyword
from trefliki.envs.settings import BATCHED, EVERY_FORM, WITH_OPPONENTS
from trefliki.train.config import Config
from trefliki.train.config_file import flattened

PINNED = Path(__file__).with_name("public.txt")
MODULES = (
    trefliki,
    trefliki.arena,
    trefliki.solver,
    trefliki.train,
    trefliki.openspiel,
    trefliki.jax,
    trefliki.errors,
)
MADE_BY_USERS = {"Batch", "Env", "Game", "Rules", "State"}
MADE_BY_USERS |= {"env", "parallel_env", "raw_env", "self_play_env"}


def is_made_by_users(kind):
    return kind.__name__ in MADE_BY_USERS and kind is not trefliki.jax.State


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([one.replace(annotation=one.empty) for one in parameters]))


def members(kind):
    """Those that our own classes define, but for the keywords that an environment lets one read."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("trefliki")]
    names = {name for base in own for name, found in vars(base).items() if not is_keyword(found)}
    names = {name for name in names if hasattr(kind, name)}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    if issubclass(kind, SeatedAgent):  # How the package seats an agent is not public.
        names -= set(dir(SeatedAgent)) - set(dir(trefliki.BatchAgent))
    return sorted(name for name in names if not name.startswith("_"))


def is_keyword(member):
    return isinstance(member, Keyword)


def public_things():
    for module in MODULES:
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)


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
        if is_made_by_users(thing):
            yield name + signature(thing)


def unnamed_methods():
    """Of objects whose classes have no public name."""
    single = gymnasium.make("Trefliki-v0").unwrapped
    vector = gymnasium.make_vec("Trefliki-v0")
    offers = {
        "expert": (trefliki.load_agent("expert"), ("act", "act_batch", "chances", "move_chances")),
        "ppo": (trefliki.load_agent("ppo"), ("act", "act_batch", "probabilities")),
        "make": (single, ("action_masks", "set_opponents")),
        "make_vec": (vector, ("action_masks", "call", "set_opponents")),
        "sb3_vec_env": (trefliki.sb3_vec_env(1), ("action_masks", "set_opponents")),
    }
    for owner, (thing, names) in offers.items():
        for name in names:
            yield f"{owner}.{name}", getattr(thing, name)


def offered():
    from trefliki.web.app import create_app

    for name, thing in public_things():
        yield from described(name, thing)
    for name, method in unnamed_methods():
        yield f"method {name}{signature(method)}"
    for keyword in (*EVERY_FORM, *WITH_OPPONENTS, *BATCHED):
        yield f"keyword {keyword}"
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
