"""The package as it arrives on someone else's machine."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXTRAS = "torch stable_baselines3 sb3_contrib matplotlib fastapi uvicorn distributed pygame"
EXTRAS += " onnx onnxruntime pyspiel jax"
WITHOUT_EXTRAS = f"import sys; sys.modules.update(dict.fromkeys({EXTRAS.split()}))\n"


@pytest.fixture(scope="module")
def tracked():
    listed = subprocess.run(["git", "ls-files"], cwd=ROOT, capture_output=True, text=True)
    if listed.returncode:
        pytest.skip("The wheel is compared with the files of a git checkout.")
    return [name for name in listed.stdout.splitlines() if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def wheel(tracked, tmp_path_factory):
    """Built through the sdist, from a copy that lacks the links in src/trefliki."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in tracked:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    subprocess.run([sys.executable, "-P", "-m", "build", "--no-isolation"], cwd=copy, check=True)
    with zipfile.ZipFile(next(copy.glob("dist/*.whl"))) as archive:
        yield archive


def test_wheel_holds_every_tracked_file_under_one_name(wheel, tracked):
    linked = ("agents/", "configs/", "envs/", "train/")
    expected = {name.removeprefix("src/") for name in tracked if name.startswith("src/")}
    expected |= {f"trefliki/{name}" for name in tracked if name.startswith(linked)}
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
    assert "trefliki/py.typed" in expected


def test_recipes_are_read_from_a_zipped_package(wheel, python):
    code = """
        from trefliki.train import recipes
        from trefliki.train.config_file import load_config
        print(".whl" in recipes.__file__, recipes.config_name("Quick"), load_config("quick").method)
    """
    assert python(code, PYTHONPATH=wheel.filename) == "True quick ppo\n"


def test_wheel_plays_where_no_cache_can_be_written(wheel, python, tmp_path):
    wheel.extractall(site := tmp_path / "site")
    # Permissions would not stop root. A file in the place of each cache folder stops everyone.
    for package in list(site.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    (blocked := tmp_path / "blocked").touch()
    caches = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    code = """
        import trefliki
        env = trefliki.env()
        env.reset(seed=0)
        print(trefliki.envs.__file__, env.last()[0]["action_mask"])
    """
    printed = python(code, PYTHONPATH=str(site), **caches)
    assert printed == f"{site}/trefliki/envs/__init__.py [1 0 0 0]\n"


def test_import_is_light_silent_and_minds_no_module_of_the_users(python, tmp_path):
    for name in ("envs/__init__.py", "agents/__init__.py", "configs.py", "train.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("raise SystemExit('a module of the user was imported')")
    code = f"""
        import importlib, sys, warnings
        warnings.filterwarnings("error", message=".*[Oo]verriding")
        import trefliki, trefliki.arena, trefliki.cli, trefliki.solver, trefliki.train
        importlib.reload(trefliki.envs)
        print([name for name in {EXTRAS.split()} if name in sys.modules])
    """
    assert python(code) == "[]\n"


def test_environments_and_shipped_agents_need_no_extra_and_no_global_generator(python):
    code = """
import random, gymnasium, numpy, trefliki, trefliki.arena
before = random.getstate(), repr(numpy.random.get_state())
for name in ("random", "ppo", "expert", "perfect"):
    env = gymnasium.make("Trefliki-v0", players=2, pawns=2, opponents=name, render_mode="rgb_array")
    env.step(env.reset()[1]["action_mask"].argmax())
    games = trefliki.arena.evaluate(name, rules=trefliki.Rules(2, 2), games=10).games
    print(env.render().ndim, games, before == (random.getstate(), repr(numpy.random.get_state())))
"""
    assert python(WITHOUT_EXTRAS + code) == "3 10 True\n" * 4


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        ("train quick", "train"),
        ("serve", "web"),
        ("tournament random greedy --scheduler tcp://127.0.0.1:1", "cluster"),
    ],
)
def test_missing_extra_names_the_install_command(refusal, tmp_path, arguments, extra):
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_EXTRAS)
    said = refusal(*arguments.split(), PYTHONPATH=str(tmp_path))
    assert f'pip install "trefliki[{extra}]"' in said
