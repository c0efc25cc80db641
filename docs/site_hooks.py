"""MkDocs hooks that put the README, the notebook and the examples on the site.

The pages link to those files where they lie in the repository, so that they read well there too.
"""

import re
from pathlib import Path

import nbformat
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

DOCS = Path(__file__).parent
ROOT = DOCS.parent
TOP_PAGES = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}
TOP_PAGES |= {"CONTRIBUTING.md": "contributing.md"}
# A search should find the page that explains a word before the code that uses it.
FOUND_LAST = "---\nsearch:\n  boost: 0.01\n---\n\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    contents: dict[str, str | bytes] = {"tutorial.md": tutorial()}
    for name, page in TOP_PAGES.items():
        contents[page] = (ROOT / name).read_text("utf-8").replace("](docs/", "](")
    contents["changelog.md"] = FOUND_LAST + contents["changelog.md"]

    for example in (ROOT / "examples").glob("*.*"):
        listing = f"# {example.name}\n\n````python\n{example.read_text('utf-8')}````\n"
        contents[f"examples/{example.name}.md"] = FOUND_LAST + listing
    for name in ("LICENSE", "CITATION.cff"):
        contents[f"{name}.txt"] = (ROOT / name).read_text("utf-8")

    for path, content in contents.items():
        files.append(File.generated(config, path, content=content))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.src_uri == "reference.md":
        page.meta["search"] = {"boost": 0.2}
    if page.file.src_uri != "tutorial.md":
        markdown = markdown.replace("](tutorial.ipynb)", "](tutorial.md)")
    for name, target in TOP_PAGES.items():
        markdown = re.sub(rf"\]\((?:\.\./)?{name}", f"]({target}", markdown)
    markdown = re.sub(r"\]\((LICENSE|CITATION\.cff)\)", r"](\1.txt)", markdown)
    return re.sub(r"\]\((?:\.\./)?(examples/[\w.]+)\)", r"](\1.md)", markdown)


def tutorial() -> str:
    blocks = []
    for cell in nbformat.read(DOCS / "tutorial.ipynb", as_version=4).cells:
        if cell.cell_type == "markdown":
            blocks.append(cell.source)
        else:
            blocks += [f"```python\n{cell.source}\n```", *map(shown_output, cell.outputs)]
    return "\n\n".join(blocks)


def shown_output(output: nbformat.NotebookNode) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        return f"![What the cell shows](data:image/png;base64,{data['image/png'].strip()})"
    text = output.get("text") or data["text/plain"]
    return f"```{{.text .output}}\n{text.rstrip()}\n```"
