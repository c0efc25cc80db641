"""The compile cache never runs stale code, and whatever goes wrong with it costs only time."""

import re
import shutil
from pathlib import Path

import pytest

import trefliki

PACKAGE = Path(trefliki.__file__).parent
FILES = {
    "first/constant.py": "STEP = 1",
    "second/inner.py": """
from trefliki.compiling import inlined
from trefliki.first.constant import STEP
@inlined
def inner(number): return number + STEP
""",
    "third/outer.py": """
from trefliki.compiling import compiled
from trefliki.second.inner import inner
@compiled
def outer(number): return inner(number)
""",
}
CALL = "from trefliki.third.outer import outer; print(outer(10), len(outer.stats.cache_hits))"


@pytest.fixture
def call(python, tmp_path):
    """Calls a compiled function in a package of three folders. Returns its result and hits."""
    for name, source in (FILES | {"__init__.py": ""}).items():
        (tmp_path / "trefliki" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "trefliki" / name).write_text(source)
    shutil.copytree(PACKAGE / "compiling", tmp_path / "trefliki/compiling")
    fixed = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    return lambda **environment: python(CALL, **fixed, **environment).split()


def test_edit_of_an_inlined_function_or_its_constant_is_compiled_in(call, tmp_path):
    assert [call(), call()] == [["11", "0"], ["11", "1"]]
    inner = tmp_path / "trefliki/second/inner.py"
    inner.write_text(inner.read_text().replace("+", "-"))
    assert call() == ["9", "0"]
    (tmp_path / "trefliki/first/constant.py").write_text("STEP = 2")
    assert call() == ["8", "0"]


def flipped(content):
    middle = content.index(b"\x7fELF") + 200 if b"\x7fELF" in content else len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    ("files", "damage"),
    [("*.nbi", lambda _: b""), ("*.nbc", lambda old: old[:100]), ("*.nbc", flipped)],
    ids=["empty index", "cut code", "flipped bit"],
)
def test_damage_costs_one_recompilation(call, tmp_path, files, damage):
    call()
    [file] = tmp_path.rglob(files)
    file.write_bytes(damage(file.read_bytes()))
    assert [call(), call()] == [["11", "0"], ["11", "1"]]


def test_folder_in_the_place_of_a_cache_file_does_no_harm(call, tmp_path):
    call()
    [index] = tmp_path.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert call() == ["11", "0"]


def test_games_play_where_numba_is_switched_off(python, tmp_path):
    code = "import trefliki; print(trefliki.Batch(trefliki.Rules(), 9, seed=0).play_out())"
    printed = python(code, NUMBA_DISABLE_JIT="1", NUMBA_CACHE_DIR=str(tmp_path))
    assert printed == f"{trefliki.Batch(trefliki.Rules(), 9, seed=0).play_out()}\n"


def test_package_is_imported_only_in_the_form_that_the_cache_follows():
    for file in PACKAGE.glob("**/*.py"):
        source = file.read_text("utf-8")
        for module, names in re.findall(r"^from (trefliki[\w.]*) import ([\w, ]+)", source, re.M):
            folder = PACKAGE.joinpath(*module.split(".")[1:])
            modules = [name for name in names.split(", ") if (folder / f"{name}.py").exists()]
            assert not modules or file.parent.name == "cli", f"{file} imports {modules}"
