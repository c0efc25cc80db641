"""The code in the README and the docs runs, and their tables are complete."""

import re
import shlex
from pathlib import Path

import nbclient
import nbformat
import pytest
import typer

from trefliki import Record, __version__
from trefliki.agents.networks.agent_file import read_agent_file
from trefliki.cli import app
from trefliki.train.config_file import load_config, parse_settings, shareable

ROOT = Path(__file__).parents[1]
PAGES = {page.stem: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text("utf-8"), re.DOTALL)


def commands(page):
    """The parsed options of each `trefliki` command on a page. A wrong one raises."""
    text = "".join(blocks(page, "sh"))
    for line in re.findall(r"^(?:\.venv/bin/)?trefliki (.*)", text, re.MULTILINE):
        name, *words = shlex.split(line, comments=True)
        yield name, typer.main.get_command(app).commands[name].make_context(name, words).params


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_runs(page, python, short_endings):
    code = "".join(blocks(page, "python"))
    if "trefliki.train" in code:
        code = short_endings + code
    assert python(code + "print('the end')").endswith("the end\n")


def test_commands_parse_and_every_one_is_shown():
    shown = {name for page in PAGES for name, _ in commands(page)}
    assert shown == set(typer.main.get_command(app).commands)


def test_example_files_load(tmp_path):
    (tmp_path / "config.toml").write_text(*blocks("training", "toml"))
    (tmp_path / "record.json").write_text(*blocks("formats", "json"))
    assert load_config(tmp_path / "config.toml").league.snapshots == 5
    assert len(Record.load(tmp_path / "record.json").throws) == 3


def test_tutorial_runs(tmp_path, short_endings):
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = cell.source.replace('"quick", p', '"quick", overrides={"steps": 50_000}, p')
        cell.source = cell.source.replace("400_000", "20_000")
    notebook.cells.insert(0, nbformat.v4.new_code_cell(short_endings))
    nbclient.execute(notebook, cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 3


@pytest.mark.parametrize("page", PAGES)
def test_every_column_has_a_heading(page):
    headers = re.findall(r"^(\|.*)\n\| ---", PAGES[page].read_text("utf-8"), re.MULTILINE)
    assert [header for header in headers if "| |" in header] == []


def test_each_shipped_agent_was_made_by_its_documented_command():
    recipes = {
        Path(options["out"]).name: load_config(
            options["config"], parse_settings(options["settings"] or [])
        )
        for name, options in commands("results")
        if name == "train" and options["out"]
    }
    for file in ROOT.glob("agents/weights/*.safetensors"):
        stored = read_agent_file(file).training["config"]
        assert shareable(load_config(stored)) == shareable(recipes[file.stem])


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8"))
    for file, anchor in links:
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_citation_names_this_version():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
