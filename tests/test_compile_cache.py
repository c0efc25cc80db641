"""The compile cache never runs stale code, and whatever goes wrong with it costs only time."""

import re
import shutil
from pathlib import Path

import pytest

import trefliki

ROOT = Path(__file__).parents[1]
PACKAGE = Path(trefliki.__file__).parent
FILES = {
    "rules/constant.py": "STEP = 1",
    "engine/inner.py": """
from trefliki.compiling import inlined
from trefliki.rules.constant import STEP
@inlined
def inner(number): return number + STEP
""",
    "solver/outer.py": """
from trefliki.compiling import compiled
from trefliki.engine.inner import inner
@compiled
def outer(number): return inner(number)
""",
}
PACKAGES = ["__init__.py", "rules/__init__.py", "engine/__init__.py", "solver/__init__.py"]
CALL = "from trefliki.solver.outer import outer; print(outer(10), len(outer.stats.cache_hits))"


@pytest.fixture
def call(python, tmp_path):
    """Calls a compiled function in a package of three folders. Returns its result and hits."""
    for name, source in (FILES | dict.fromkeys(PACKAGES, "")).items():
        (tmp_path / "trefliki" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "trefliki" / name).write_text(source)
    shutil.copytree(PACKAGE / "compiling", tmp_path / "trefliki/compiling")
    fixed = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    return lambda **environment: python(CALL, **fixed, **environment).split()


def test_edit_of_an_inlined_function_or_its_constant_is_compiled_in(call, tmp_path):
    assert [call(), call()] == [["11", "0"], ["11", "1"]]
    inner = tmp_path / "trefliki/engine/inner.py"
    inner.write_text(inner.read_text().replace("+", "-"))
    assert call() == ["9", "0"]
    (tmp_path / "trefliki/rules/constant.py").write_text("STEP = 2")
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


def test_code_of_another_processor_is_never_run(call, tmp_path):
    """Two nodes that compile at once may each write their code under the other's number."""
    generic = {"NUMBA_CPU_NAME": "generic"}
    call(), call(**generic)
    first, second = sorted(tmp_path.rglob("*.nbc"))
    second.write_bytes(first.read_bytes())
    assert [call(**generic), call(**generic)] == [["11", "0"], ["11", "1"]]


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


def test_package_runs_where_numbas_private_names_are_gone(call, tmp_path):
    (tmp_path / "trefliki/__init__.py").write_text(
        # numba's own modules take the name first.
        "from numba.core import caching, ccallback; del caching.FunctionCache"
    )
    assert [call(), call()] == [["11", "0"], ["11", "0"]]


def test_compiled_code_takes_nothing_from_where_the_cache_does_not_look():
    compiled = [
        file
        for folder in (PACKAGE, *(ROOT / name for name in ("agents", "envs", "train")))
        for file in folder.glob("**/*.py")
        if re.search(r"^@(compiled|inlined)", file.read_text("utf-8"), re.MULTILINE)
    ]
    assert len(compiled) > 20
    for file in compiled:
        source = file.read_text("utf-8").replace("from trefliki.game.positions", "")  # For Python.
        imported = re.findall(r"^from trefliki\.(\w+)", source, re.MULTILINE)
        shared = {"compiling", "engine", "rules", file.parent.name}
        nothing_to_compile = {"arrays", "errors", "inputs", "system"}
        assert set(imported) <= shared | nothing_to_compile, file
