"""For MkDocs: the pages at the repository's root join the site, and the API reference lists every public name."""

from pathlib import Path

from mkdocs.structure.files import File

import centroidal

ROOT = Path(__file__).parent.parent


def _reference():
    groups = {
        "Classes": [f"centroidal.{name}" for name in centroidal.__all__ if name[0].isupper()],
        "Functions": [f"centroidal.{name}" for name in centroidal.__all__ if name.islower() and name != "plot"],
        "Plots": [f"centroidal.plot.{name}" for name in centroidal.plot.__all__],
        "The widget": ["centroidal.playground.widget.Playground"],
    }
    sections = (f"## {title}\n\n" + "\n\n".join(f"::: {name}" for name in names) for title, names in groups.items())
    return "\n\n".join(["# API reference", *sections])


def on_files(files, config):
    for source, name in [("README.md", "index.md"), ("CONTRIBUTING.md",) * 2, ("CHANGELOG.md",) * 2]:
        files.append(File.generated(config, name, content=(ROOT / source).read_text("utf-8").replace("](docs/", "](")))
    files.append(File.generated(config, "api.md", content=_reference()))
    return files
