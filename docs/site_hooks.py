"""MkDocs hooks that put the README, the notebook and the examples on the site.

The pages link to those files where they lie in the repository, so that they read well there too.
"""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from nbconvert import MarkdownExporter

DOCS = Path(__file__).parent
ROOT = DOCS.parent


def on_files(files: Files, config: MkDocsConfig) -> Files:
    readme = (ROOT / "README.md").read_text("utf-8")
    contents = {"index.md": re.sub(r'(\]\(|src=")docs/', r"\1", readme)}

    contents["tutorial.md"], resources = MarkdownExporter().from_filename(DOCS / "tutorial.ipynb")
    contents |= resources["outputs"]  # The notebook's pictures.

    for example in (ROOT / "examples").glob("*.*"):
        source = example.read_text("utf-8")
        contents[f"examples/{example.name}.md"] = f"# {example.name}\n\n````python\n{source}````\n"
    for name in ("LICENSE", "CITATION.cff"):
        contents[f"{name}.txt"] = (ROOT / name).read_text("utf-8")

    for path, content in contents.items():
        files.append(File.generated(config, path, content=content))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    markdown = markdown.replace("](tutorial.ipynb)", "](tutorial.md)")
    markdown = markdown.replace("](../README.md", "](index.md")
    markdown = re.sub(r"\]\((LICENSE|CITATION\.cff)\)", r"](\1.txt)", markdown)
    return re.sub(r"\]\((?:\.\./)?(examples/[\w.]+)\)", r"](\1.md)", markdown)
