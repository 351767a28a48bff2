"""The page's files, as they are served, or joined into one script for a notebook or a replay."""

import functools
import re
from importlib import resources

_IMPORT = re.compile(r'(?m)^import [^;]* from "\./([\w.]+)";\n')


@functools.cache
def files() -> dict[str, str]:
    folder = resources.files(__package__) / "web"
    return {file.name: file.read_text(encoding="utf-8") for file in folder.iterdir() if file.is_file()}


def bundle(entry: str) -> str:
    """A module after all that it imports. No two of the modules declare one name, so they can share a scope."""
    parts: dict[str, str] = {}

    def include(name: str) -> None:
        if name not in parts:
            for other in _IMPORT.findall(files()[name]):
                include(other)
            parts[name] = re.sub(r"(?m)^export (?!default)", "", _IMPORT.sub("", files()[name]))

    include(entry)
    return "\n".join(parts.values())
