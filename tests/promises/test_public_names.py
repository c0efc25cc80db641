"""What a release offered keeps working. Lines are added to public.txt, and never taken out."""

import itertools

from tests.promises.surface import PINNED, offered


def extends(new, old):
    """Whether every call of a pinned signature means the same under a longer one."""
    if "(" not in old or new.partition("(")[0] != old.partition("(")[0] or old.startswith("config"):
        return False
    then, now = (line.partition("(")[2][:-1].split(", ") for line in (old, new))
    ordered = list(itertools.takewhile(lambda one: not one.startswith("*"), then))
    added = set(now) - set(then) - {"*"}
    return set(then) <= set(now) and now[: len(ordered)] == ordered and all("=" in a for a in added)


def test_public_surface_is_exactly_what_is_pinned():
    pinned, now = set(PINNED.read_text("utf-8").splitlines()), set(offered())
    assert now - pinned == set()
    assert [old for old in pinned - now if not any(extends(new, old) for new in now)] == []


def test_signature_may_only_gain_optional_arguments():
    assert extends("f(a, b=1, *, c=2)", "f(a)")
    assert not any(extends(new, "f(a, b=1)") for new in ("f(a, c=0, b=1)", "f(a, b=2)", "f(a)"))
    assert not extends("f(a, b)", "f(a)")
