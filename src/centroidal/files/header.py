"""Where a sheet's data begins, and what its columns are called."""

from collections.abc import Sequence
from itertools import pairwise

from centroidal.files.numbers import is_word
from centroidal.files.sheet import Sheet

_SAMPLE = 200

Cells = list[str | None]


def _filled(cells: Cells) -> int:
    return sum(bool(cell and cell.strip()) for cell in cells)


def _counts_up(cells: Cells) -> bool:
    """Whether the cells are 0, 1, 2 ... or 2001, 2002, 2003 ..."""
    if not all(cell and cell.strip().isdecimal() for cell in cells):
        return False
    return len(cells) > 1 and all(int(b or 0) - int(a or 0) == 1 for a, b in pairwise(cells))


def _is_header(first: Cells, below: list[Cells]) -> bool:
    """A header has a word over some column of numbers, or numbers them in a way that the data does not."""
    numeric = [
        at
        for at in range(min(len(first), _SAMPLE))
        if 2 * sum(is_word(row[at]) for row in below) < _filled([row[at] for row in below])
    ]
    if not numeric or any(is_word(first[at]) for at in numeric):
        return True
    named = [at for at in numeric if first[at]]
    if not _counts_up([first[at] for at in named]) or any(_counts_up([row[at] for at in named]) for row in below):
        return False
    return len(named) > 2 or not all((row[at] or "0").strip().lstrip("-").isdecimal() for row in below for at in named)


def _find_header(rows: list[Cells]) -> int | None:
    """The header's row, below any titles."""
    usual, titles = sorted(map(_filled, rows))[len(rows) // 2], 0
    while titles < len(rows) - 1 and 2 * _filled(rows[titles]) <= usual and is_word(next(filter(None, rows[titles]))):
        titles += 1
    if _is_header(rows[titles], rows[titles + 1 :]):
        return titles
    if titles and 2 * _filled(rows[titles - 1]) >= usual and rows[titles - 1][0] is None:
        return titles - 1  # it has an unnamed first column
    return None  # with no header below them, sparse rows are data


def take_header(sheet: Sheet) -> None:
    """Set the title rows and the header apart from the data."""
    rows = [list(row) for row in sheet.rows(max(20, min(_SAMPLE, 20_000 // sheet.width)))]
    if (titles := _find_header(rows) if rows else None) is None:
        sheet.notes.append("The file has no header, so its columns are named by their places.")
        return
    sheet.header = rows[titles]
    sheet.skip(titles + 1)
    sheet.notes += [f"Passed over {titles} title row{'s' * (titles > 1)} above the header."] * (titles > 0)


def column_names(header: Sequence[str | None] | None, width: int) -> list[str]:
    """Distinct names. A column with no name, or with that of an earlier one, is called by its place."""
    names: dict[str, None] = {}
    for at, cell in enumerate(header or [None] * width):
        name = (cell or "").strip() or f"column{at + 1}"
        names[f"{name} (column{at + 1})" if name in names else name] = None
    return list(names)
