"""Every command that takes time answers Ctrl-C, SIGTERM and a closed terminal alike."""

import itertools
import os
import re
import signal
import subprocess

import pytest
import typer

from trefliki import Record
from trefliki.cli import app

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows cannot send these signals.")

HANGING = """
import pathlib, sys, time

def act(seen):
    has_no_folder_yet = sys.argv[1] in ("train", "sweep") and not pathlib.Path("runs").exists()
    if has_no_folder_yet:
        return seen["action_mask"].argmax()
    pathlib.Path("busy").touch()
    time.sleep(600)
"""
TINY = ["--set=games=64", "--set=selection.games=2", "--set=opponents=hanging:act"]
COMMANDS = {
    "train": (["quick", *TINY], "Nothing had been learnt yet"),
    "sweep": (["quick", "--over=seed=0,1", *TINY], "to carry on"),
    "eval": (["hanging:act", "--save-games=games"], "are in games"),
    "exam": (["hanging:act"], ""),
    "exploit": (["hanging:act", "--pawns=2"], ""),
    "compare": (["hanging:act", "greedy"], ""),
    "tournament": (["hanging:act", "greedy", "--out=cup"], "to carry on"),
    "play": (["--against=hanging:act", "--pawns=2", "--seed=1"], "saved as trefliki-game-1.json"),
    "solve": (["--pawns=3"], "to carry on"),
    "serve": (["--port=0"], ""),
}
QUICK = {"replay", "analyse"}
SIGNALS = ("SIGTERM", "SIGHUP", "SIGINT")
# The server's library handles some signals itself, so it gets them all.
CASES = sorted({*zip(COMMANDS, itertools.cycle(SIGNALS)), *(("serve", one) for one in SIGNALS)})


def heed_hangups():
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests themselves may run under nohup.


def test_every_command_is_covered():
    assert {*COMMANDS, *QUICK} == set(typer.main.get_command(app).commands)


@pytest.mark.parametrize(("name", "sent"), CASES)
def test_command_says_so_keeps_what_it_has_and_exits(name, sent, start, wait_for, tmp_path):
    (tmp_path / "hanging.py").write_text(HANGING)
    (arguments, kept), number = COMMANDS[name], getattr(signal, sent)
    variables = os.environ | {"TREFLIKI_CACHE": str(tmp_path)}
    process = start(
        "trefliki", name, *arguments, stdin=subprocess.PIPE, env=variables, preexec_fn=heed_hangups
    )
    process.stdin.write("0\n1\n" * 200)
    process.stdin.flush()
    if name == "serve":
        process.stdout.readline()
    else:
        wait_for(
            lambda: (
                any(tmp_path.glob("*.part"))
                or (tmp_path / "busy").exists()
                or process.poll() is not None
            )
        )
    process.send_signal(number)
    process.wait(120)
    said = process.stderr.read()
    assert process.returncode == 128 + number, said
    assert re.search(f"Stopped\\..*{kept}", said)
    assert "Traceback" not in said
    if name == "play":
        assert Record.load(tmp_path / "trefliki-game-1.json").throws
