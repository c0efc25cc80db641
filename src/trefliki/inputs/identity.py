"""Telling users' things apart: functions, lambdas, closures, classes, partials, objects and arrays.

A *label* is for people to read. A *fingerprint* is for a folder to keep, so that work which goes on
later can tell whether it was given the same thing again.

A fingerprint has two digests. The first is of what defines the thing: its code, the user's other
code that this names, and the values that it was made with. The second is of what may change by
itself as the thing runs, such as a cache, a counter or a random generator. A change in the first is
a change of the thing. After a change in the second alone, we cannot tell.
"""

import dataclasses
import dis
import hashlib
import inspect
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cached_property, partial
from pathlib import PurePath
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from trefliki.inputs.user_code import is_installed, module_of, name_of, resolved, source_digest

_NUMBERS = (bool, int, float, complex, Decimal, Fraction)
_PLAIN = (type(None), *_NUMBERS, str, bytes, range, slice, PurePath, Enum, np.dtype)
_CONTAINERS = (list, dict, set, deque, bytearray)
_UNREADABLE = "unreadable"
_LONGEST_SETTINGS = 60
# Labels end up in logs and papers, where a credential must not.
_LONGEST_TEXT = 16
_SECRET = re.compile("key|token$|secret|passw|auth", re.IGNORECASE)


def label(thing: Any, short: bool = False) -> str:
    """A readable name, such as `nets:Wide`, `nets:encode(by=10)` or `nets:<lambda>#3fa2c1`.

    A text is its own label, and a plain function or class goes by its import. What cannot be
    spelt out is stood for by a few digits of the fingerprint. `short` leaves out the modules.
    """
    if isinstance(thing, str):
        return thing
    words = _Words(short)
    text = words.of(thing)
    return text if words.say_it_all else f"{text}#{_Reading(thing).definition[:6]}"


def labels(things: Iterable[Any], short: bool = False) -> list[str]:
    """A label for each. Things that are not known to be the same never share one."""
    things = list(things)
    return numbered(things, [label(thing, short) for thing in things])


def numbered(things: list[Any], names: list[str]) -> list[str]:
    """The names of some things. A second, different thing of one name gets a `(2)`."""
    taken: dict[str, Any] = {}
    given = []
    for thing, wish in zip(things, names, strict=True):
        name = wish
        number = 1
        while not is_same(taken.setdefault(name, thing), thing):
            number += 1
            name = f"{wish} ({number})"
        given.append(name)
    return given


def is_same(one: Any, other: Any) -> bool:
    """Whether two things at hand are known to be the same."""
    return one is other or has_changed(fingerprint(one), fingerprint(other)) is False


def fingerprint(thing: Any) -> str:
    """A text to store and give to `has_changed` later. It is the same in every process.

    `"module:name"` has the fingerprint of what it names. Comments, docstrings and code that the
    thing never names do not count. Nor do the files and servers that it may read.
    """
    reading = _Reading(resolved(thing, "code"))
    return f"{sys.implementation.cache_tag} {reading.definition} {reading.state}"


def member_fingerprints(thing: Any) -> dict[str, str]:
    """A fingerprint for each attribute of an object, or each list or dict that a function names.

    They are for a caller who watches the thing run, and so learns which of them are its settings,
    and which its running state. An object's class is listed as `__class__`.
    """
    thing = resolved(thing, "code")
    thing = inspect.getattr_static(thing, "__wrapped__", thing)
    if isinstance(thing, partial):
        return member_fingerprints(thing.func)
    if isinstance(thing, MethodType):
        return member_fingerprints(thing.__self__)
    if is_installed(module_of(thing)) or isinstance(thing, type):
        return {}

    if isinstance(thing, FunctionType):
        members = {name: one for name, one in _variables(thing).items() if _is_container(one)}
    else:
        members = {"__class__": type(thing), **getattr(thing, "__dict__", {})}
    # In a tuple, a text stays a text, even if it reads like "module:name".
    return {name: fingerprint((member,)) for name, member in members.items()}


def has_changed(then: str | None, now: str | None) -> bool | None:
    """Compare two fingerprints. None means that we cannot tell, which deserves a notice.

    That is so if one is missing, if another version of Python made it, if the thing holds something
    that cannot be read, or if only its running state differs.
    """
    if then is None or now is None or then.count(" ") != now.count(" "):
        return None
    python_then, definition_then, state_then = then.split(" ")
    python_now, definition_now, state_now = now.split(" ")

    if python_then != python_now:  # Each has a bytecode of its own.
        return None
    if definition_then != definition_now:
        return True
    if state_then != state_now or state_now == _UNREADABLE:
        return None
    return False


class _Words:
    """Spells a thing out, and notes whether that left anything unsaid."""

    def __init__(self, short: bool) -> None:
        self.say_it_all = True
        self._short = short
        self._depth = 0

    def of(self, thing: Any) -> str:
        if isinstance(thing, np.generic):
            return repr(thing.item())
        if isinstance(thing, str | bytes) and len(thing) > _LONGEST_TEXT:
            return self._left_out()
        if isinstance(thing, _PLAIN):
            return repr(thing)
        if isinstance(thing, list | tuple):
            return f"[{self._settings(thing, {})}]"
        if isinstance(thing, Mapping):
            return f"{{{self._settings((), thing)}}}"
        if isinstance(thing, partial):
            return f"{self.of(thing.func)}({self._settings(thing.args, thing.keywords)})"
        if isinstance(thing, MethodType):
            return f"{self.of(thing.__self__)}.{thing.__name__}"
        if _is_array(thing):
            self.say_it_all = False
            return f"array{list(thing.shape)}"

        name = self._name(thing)
        settings = self._settings((), self._made_with(thing))
        return f"{name}({settings})" if settings else name

    def _name(self, thing: Any) -> str:
        named = thing if hasattr(thing, "__qualname__") else type(thing)
        name = named.__qualname__.rpartition("<locals>.")[2]
        is_local_class = inspect.isclass(thing) and "<locals>" in named.__qualname__
        if name == "<lambda>" or is_local_class:
            self.say_it_all = False
        return name if self._short else f"{getattr(named, '__module__', None)}:{name}"

    def _made_with(self, thing: Any) -> dict[str, Any]:
        """The variables of a closure, or the public attributes of an object."""
        if hasattr(thing, "__qualname__"):
            function = inspect.unwrap(thing)
            if not isinstance(function, FunctionType) or "<" not in function.__qualname__:
                return {}
            variables = _defaults(function) | _closure(function)
            return {name: one for name, one in variables.items() if not _is_container(one)}

        attributes = getattr(thing, "__dict__", {"_": None})
        if any(name.startswith("_") for name in attributes):
            self.say_it_all = False
        return {name: one for name, one in attributes.items() if not name.startswith("_")}

    def _settings(self, values: Iterable[Any], named: Mapping[Any, Any]) -> str:
        if any(_SECRET.search(str(name)) for name in named):
            return self._left_out()
        settings = [("", value) for value in values]
        settings += [(f"{name}=", value) for name, value in named.items()]
        if not settings:
            return ""

        if self._depth < 2 and len(settings) < _LONGEST_SETTINGS:
            self._depth += 1
            text = ", ".join(name + self.of(value) for name, value in settings)
            self._depth -= 1
            if len(text) <= _LONGEST_SETTINGS:
                return text
        return self._left_out()

    def _left_out(self) -> str:
        self.say_it_all = False
        return "..."


class _Reading:
    """The two digests of a thing, from a walk over all that it holds and names."""

    def __init__(self, thing: Any) -> None:
        self._states: list[Any] = []  # Put aside, to be read after the definition.
        self._is_readable = True
        # By id: each thing met so far, which is kept alive, and its digest.
        self._met: dict[int, tuple[Any, str]] = {}

        self.definition = self._digest(thing)
        if is_installed(module_of(thing)):  # Its code is not followed, but may be the user's own.
            self._states.append(source_digest(name_of(thing)))
        # The list grows as it is read, where one state holds another.
        states = [self._digest(state) for state in self._states]
        self.state = _hashed(states) if self._is_readable else _UNREADABLE

    def _digest(self, thing: Any) -> str:
        if isinstance(thing, _PLAIN):
            return _hashed([repr(thing)])
        if id(thing) not in self._met:
            self._met[id(thing)] = thing, "itself"
            try:
                digest = _hashed(self._parts(thing))
            except Exception:  # A lock, an open file, or whatever else pickle would refuse.
                self._is_readable = False
                digest = _UNREADABLE
            self._met[id(thing)] = thing, digest
        _, digest = self._met[id(thing)]
        return digest

    def _parts(self, thing: Any) -> list[str]:
        if type(thing) in (list, tuple):
            return [type(thing).__name__, *map(self._digest, thing)]
        if type(thing) in (set, frozenset):  # Whose order differs from process to process.
            return ["set", *sorted(map(self._digest, thing))]
        if type(thing) in (dict, MappingProxyType):
            return ["dict", *sorted(map(self._digest, thing.items()))]
        if _is_array(thing):
            return self._array_parts(thing)
        if isinstance(thing, CodeType):
            return self._code_parts(thing)
        if isinstance(thing, FunctionType):
            return self._function_parts(thing)
        if isinstance(thing, type):
            return self._class_parts(thing)
        if isinstance(thing, ModuleType):
            return [thing.__name__]
        return [self._digest(type(thing)), self._digest(self._contents(thing))]

    def _array_parts(self, array: Any) -> list[str]:
        if hasattr(array, "detach"):  # A tensor, on any device.
            array = array.detach().cpu()
        array = np.asarray(array)
        if array.dtype.hasobject:
            return [self._digest(array.tolist())]
        return [str(array.dtype), str(array.shape), hashlib.sha256(array.tobytes()).hexdigest()]

    def _code_parts(self, code: CodeType) -> list[str]:
        parts = [str(code.co_varnames), str(code.co_argcount)]
        for step in dis.get_instructions(code):
            if step.opname in ("NOP", "EXTENDED_ARG"):
                continue
            # A constant goes by its value, since a docstring would shift its number.
            is_constant = step.opcode in dis.hasconst
            argument = code.co_consts[step.arg or 0] if is_constant else step.argval
            parts += [step.opname, self._digest(argument)]
        return parts

    def _function_parts(self, function: FunctionType) -> list[str]:
        if is_installed(str(function.__globals__.get("__name__"))):
            # A library's decorator holds the user's function in its closure.
            held = _defaults(function) | _closure(function)
            return [name_of(function), self._digest(self._callables(held))]

        code = function.__code__
        assigned_outside = _operands(code, "STORE_DEREF") & set(code.co_freevars)
        assigned = _operands(code, "STORE_GLOBAL") | assigned_outside
        constants = self._constants(_variables(function), assigned)
        return [self._digest(code), self._digest(constants)]

    def _class_parts(self, cls: type) -> list[str]:
        if is_installed(cls.__module__):
            return [name_of(cls)]
        members = {
            name: member
            for name, member in vars(cls).items()
            if inspect.isfunction(member) or not name.startswith(("__", "_abc_"))
            if not inspect.ismemberdescriptor(member)
            if not name.startswith("__annotate")  # Since Python 3.14, annotations are a function.
        }
        return [cls.__name__, self._digest(cls.__bases__), self._digest(self._constants(members))]

    def _contents(self, thing: Any) -> Any:
        """What an object holds, as far as that defines it."""
        if isinstance(thing, MethodType):
            return thing.__func__, thing.__self__
        if isinstance(thing, property):
            return thing.fget, thing.fset
        if isinstance(thing, cached_property):
            return thing.func
        if isinstance(thing, np.ufunc):
            return thing.__name__
        if isinstance(thing, re.Pattern):
            return thing.pattern, thing.flags
        if isinstance(thing, partial):
            return thing.func, thing.args, thing.keywords
        if type(thing).__module__ == "trefliki.game.positions":  # Their game ids do not count.
            return thing.rules, thing.hashes

        is_record = isinstance(thing, SimpleNamespace | tuple | dict | list)
        if is_record or dataclasses.is_dataclass(thing) or not is_installed(type(thing).__module__):
            if _pickles_in_its_own_way(thing):  # What it leaves out may matter, or may be a cache.
                self._states.append(getattr(thing, "__dict__", None))
            return _pickled_parts(thing)

        # A library's object has workings that we do not know, around what the user put in.
        if inspect.getattr_static(thing, "__wrapped__", None) is not None:
            return thing.__wrapped__
        attributes = getattr(thing, "__dict__", {})
        if hasattr(thing, "state_dict"):
            return dict(thing.state_dict()), self._callables(attributes)
        if type(thing).__module__.startswith("trefliki.") and attributes:
            # The public attributes of our own objects are settings, such as `lookahead`.
            public = {name: one for name, one in attributes.items() if not name.startswith("_")}
            return self._constants(public), self._callables(attributes)
        if any(map(callable, attributes.values())):
            return self._callables(attributes)
        self._states.append(_pickled_parts(thing))
        return None

    def _constants(self, variables: Mapping[str, Any], assigned: Iterable[str] = ()) -> Any:
        """Those of some variables that running code leaves alone. The others are state."""
        constants = {}
        for name, value in sorted(variables.items()):
            if name in assigned or _is_container(value):
                self._states.append(value)
            else:
                constants[name] = value
        return constants

    def _callables(self, variables: Mapping[str, Any]) -> Any:
        """Those of a library's variables that may be the user's code. The others are state."""
        return self._constants(
            variables, [name for name, one in variables.items() if not callable(one)]
        )


def _hashed(parts: Iterable[str]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:32]


def _is_array(thing: Any) -> bool:
    return hasattr(type(thing), "__array__") and hasattr(thing, "shape")


def _is_container(thing: Any) -> bool:
    return isinstance(thing, _CONTAINERS)


def _pickles_in_its_own_way(thing: Any) -> bool:
    own_classes = [cls for cls in type(thing).__mro__ if not is_installed(cls.__module__)]
    return any(vars(cls).keys() & {"__getstate__", "__reduce__"} for cls in own_classes)


def _pickled_parts(thing: Any) -> Any:
    """What pickle would store of an object. Nothing is pickled."""
    parts = thing.__reduce_ex__(4)
    if isinstance(parts, str):
        return parts
    return [list(part) if isinstance(part, Iterator) else part for part in parts]


def _variables(function: FunctionType) -> dict[str, Any]:
    """All that a function takes from outside: defaults, closure, globals and attributes."""
    code = function.__code__
    names = _operands(code, "LOAD_GLOBAL", "LOAD_NAME")
    variables = _defaults(function) | _closure(function)
    variables |= {name: one for name, one in function.__globals__.items() if name in names}
    variables |= _in_own_modules(variables, _operands(code, "LOAD_ATTR", "LOAD_METHOD"))
    variables |= {f".{name}": one for name, one in vars(function).items() if name[:2] != "__"}
    return variables


def _defaults(function: FunctionType) -> dict[str, Any]:
    code = function.__code__
    last_first = reversed(code.co_varnames[: code.co_argcount])
    positional = zip(last_first, reversed(function.__defaults__ or ()), strict=False)
    return dict(reversed(list(positional))) | (function.__kwdefaults__ or {})


def _closure(function: FunctionType) -> dict[str, Any]:
    variables = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            variables[name] = cell.cell_contents
        except ValueError:  # It is not assigned yet.
            continue
    return variables


def _operands(code: CodeType, *operations: str) -> set[str]:
    """The names that some operations work on, in a function and in those within it."""
    names = {step.argval for step in dis.get_instructions(code) if step.opname in operations}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= _operands(constant, *operations)
    return names


def _in_own_modules(variables: Mapping[str, Any], attributes: set[str]) -> dict[str, Any]:
    """What `helpers.score` and the like stand for, where `helpers` is a module of the user's."""
    found: dict[str, Any] = {}
    for name, module in variables.items():
        if isinstance(module, ModuleType) and not is_installed(module.__name__):
            members = {f"{name}.{key}": vars(module)[key] for key in attributes & set(vars(module))}
            unused = attributes - set(vars(module))
            found |= members | _in_own_modules(members, unused)
    return found
