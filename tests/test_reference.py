"""Every public name is in the reference, and says what it and each of its arguments are."""

import dataclasses
import inspect
import re
from pathlib import Path

import trefliki
from tests.promises.surface import is_made_by_users, members, public_things, unnamed_methods
from trefliki.envs.settings import BATCHED, EVERY_FORM, WITH_OPPONENTS
from trefliki.envs.single import TreflikiEnv
from trefliki.envs.vector import TreflikiVectorEnv

DOCS = Path(__file__).parents[1] / "docs"


def explained(thing):
    """The names that a docstring lists under a heading such as `Args:`."""
    return set(re.findall(r"^    \**(\w+)(?: \(.*\))?:", inspect.getdoc(thing) or "", re.MULTILINE))


def gaps_in_call(name, function):
    if not inspect.getdoc(function):
        yield name
    arguments = set(inspect.signature(function).parameters) - {"self", "misspelt"}
    yield from (f"{name}({argument})" for argument in arguments - explained(function))


def gaps_in_class(name, kind):
    if not kind.__doc__:
        yield name
    if is_made_by_users(kind) and "__init__" in vars(kind):
        yield from gaps_in_call(name, kind)
    fields = set(getattr(kind, "_fields", ()))
    if dataclasses.is_dataclass(kind):
        fields = {field.name for field in dataclasses.fields(kind)}
    in_attributes = {name for base in kind.__mro__ for name in explained(base)}
    for member in set(members(kind)) - in_attributes - {"metadata"}:
        found = getattr(kind, member, None)
        if inspect.isroutine(found) and callable(found):
            yield from gaps_in_call(f"{name}.{member}", found)
        elif member in fields or not inspect.getdoc(found):
            yield f"{name}.{member}"


def test_every_public_name_argument_and_field_is_explained():
    gaps = []
    for name, thing in (*public_things(), *unnamed_methods()):
        if inspect.isroutine(thing):
            gaps += gaps_in_call(name, thing)
        elif inspect.isclass(thing):
            gaps += gaps_in_class(name, thing)
    assert sorted(gaps) == []


def test_reference_lists_every_public_name():
    listed = set(re.findall(r"^::: (.*)", (DOCS / "reference.md").read_text("utf-8"), re.MULTILINE))
    listed |= {"trefliki.IllegalActionError", "trefliki.TreflikiError"}  # They are in `errors`.
    names = {name for name, _ in public_things()} - {"trefliki.__version__"}
    assert {name for name in names if not {name, name.rpartition(".")[0]} & listed} == set()


def test_every_keyword_of_the_environments_is_explained():
    keywords = {*EVERY_FORM, *WITH_OPPONENTS, *BATCHED}
    forms = (trefliki.raw_env, TreflikiEnv, TreflikiVectorEnv)
    assert keywords <= {name for form in forms for name in explained(form)}
    rows = re.findall(
        r"^\| `(\w+)` \|", (DOCS / "environments.md").read_text("utf-8"), re.MULTILINE
    )
    assert keywords <= set(rows)
