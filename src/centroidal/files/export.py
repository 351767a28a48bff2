"""A sheet's rows as they were, with further columns, in the format that the output's name asks for."""

import collections
import contextlib
import csv
import datetime
import itertools
import math
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from centroidal.files import streams
from centroidal.files.header import column_names
from centroidal.files.output import replacing
from centroidal.files.sheet import Sheet, literal

Columns = Mapping[str, NDArray[Any]]  # NaN and `BLANK` leave a cell empty
BLANK = -2
ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".jsonl", ".ndjson", ".npy", *streams.PACKERS)
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 2**20, 2**14, 2**15 - 1  # of a worksheet


def free_names(wanted: Sequence[str], names: list[str]) -> list[str]:
    taken = {name.lower() for name in names}
    ending = next(
        ending for n in itertools.count(1) for ending in [f"_{n}" * (n > 1)] if not taken & {w + ending for w in wanted}
    )
    return [name + ending for name in wanted]


def _is_verbatim(sheet: Sheet, count: int, delimiter: str) -> bool:
    """Whether each line below the header is a full row, which can be copied as it is."""
    if not sheet.lines or delimiter != sheet.delimiter:
        return False
    ends = marks = 0
    with sheet.lines.path.open("rb") as file:
        collections.deque(itertools.islice(file, sheet.lines.above), 0)
        while block := file.read(2**18):
            codes, open_end = np.frombuffer(block, np.uint8), not block.endswith(b"\n")
            ends += int(np.count_nonzero(codes == ord("\n")))
            marks += int(np.count_nonzero(codes == ord(delimiter)))
    return bool(ends + open_end == count and marks == count * (sheet.width - 1))


def _lines(file: TextIO, order: NDArray[np.int64] | None) -> Iterator[list[str]]:
    """A few at a time, without their ends."""
    if order is None:
        while block := file.read(2**18) + file.readline():
            yield block.removesuffix("\n").split("\n")
        return
    wanted = dict.fromkeys(order.tolist(), "")
    wanted.update({at: line.removesuffix("\n") for at, line in enumerate(file) if at in wanted})
    yield list(wanted.values())


def _write_text(
    sheet: Sheet, queries: tuple[str, str], count: int, order: NDArray[np.int64] | None,
    header: Sequence[str | None] | None, path: Path,
) -> None:  # fmt: skip
    """The queries give whole rows, and their further cells alone: of all `count` rows, or of those in the `order`."""
    packer = streams.PACKERS.get(path.suffix.lower())
    ending = (path.with_suffix("") if packer else path).suffix.lower()
    delimiter = "\t" if ending == ".tsv" else "," if ending == ".csv" and sheet.delimiter == " " else sheet.delimiter
    as_json = ending in (".jsonl", ".ndjson")
    lines = sheet.lines if not as_json and _is_verbatim(sheet, count, delimiter) else None
    options = "FORMAT json" if as_json else f"HEADER false, DELIMITER {literal(delimiter)}"
    sheet.db.execute(f"COPY ({queries[bool(lines)]}) TO {literal(body := sheet.folder / 'body')} ({options})")
    with contextlib.ExitStack() as stack:
        target: Any = sys.stdout
        if path != streams.STANDARD:
            draft, encoding = stack.enter_context(replacing(path)), "utf-8" if as_json else sheet.encoding
            target = stack.enter_context((packer or open)(draft, "wt", encoding=encoding, newline=""))
        if header and not as_json:
            csv.writer(target, delimiter=delimiter, lineterminator="\n").writerow(header)
        cells = stack.enter_context(body.open(encoding="utf-8", newline=""))
        if lines:
            rows = stack.enter_context(lines.path.open(encoding="utf-8"))
            collections.deque(itertools.islice(rows, lines.above), 0)
            for some in _lines(rows, order):
                target.write("".join(map(delimiter.join, zip(some, itertools.islice(cells, len(some)), strict=True))))
        else:
            shutil.copyfileobj(cells, target, 2**20)


def _from_text(cell: Any) -> Any:
    """Only a plain decimal becomes a number: a leading zero, or a sixteenth digit, would be lost."""
    plain = isinstance(cell, str) and len(cell) <= 15 and re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", cell)
    return float(cell) if plain else cell


@contextlib.contextmanager
def _as_system_error(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        raise OSError(str(error)) from error


def _write_workbook(rows: Iterator[Sequence[Any]], draft: Path) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "remove_timezone": True, "tmpdir": draft.parent}
    with _as_system_error(xlsxwriter.exceptions.FileCreateError), xlsxwriter.Workbook(draft, options) as book:
        page, forms = book.add_worksheet(), {datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.date: "yyyy-mm-dd"}
        dates = {kind: book.add_format({"num_format": form}) for kind, form in forms.items()}
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                if isinstance(value, bool):
                    page.write_boolean(row, column, value)
                elif (isinstance(value, float) and math.isfinite(value)) or (
                    isinstance(value, int) and abs(value) < 1e15
                ):
                    page.write_number(row, column, value)
                elif type(value) in dates:
                    page.write_datetime(row, column, value, dates[type(value)])
                elif value is not None and len(text := str(value)) > _LONGEST_CELL:
                    raise ValueError(f"Row {row + 1} has a cell that is too long for .xlsx. Write .csv or .parquet.")
                elif value is not None and text:
                    page.write_string(row, column, text)


def _workbook_rows(sheet: Sheet, query: str, order: NDArray[np.int64] | None) -> Iterator[Sequence[Any]]:
    result, width = sheet.db.execute(query), sheet.width
    rows = itertools.chain.from_iterable(iter(lambda: result.fetchmany(2048), []))
    for at, row in zip(itertools.count() if order is None else order, rows, strict=False):
        if sheet.typed:
            yield [*sheet.typed[at], *row[width:]]
        else:
            yield list(map(_from_text, row)) if set(sheet.kinds) == {"text"} else row


def export(sheet: Sheet, path: Path, extra: Columns, order: NDArray[np.int64] | None = None) -> None:
    """All rows or, in an `order`, only some. `extra` has a value for each of the sheet's; .npy gets its first."""
    ending, first = path.suffix.lower(), next(iter(extra.values()))
    if ending == ".npy":
        with replacing(path) as draft, draft.open("wb") as file:
            np.save(file, np.maximum(first, -1) if order is None else first[order])
        return
    own = column_names(sheet.header, sheet.width) if sheet.width else []
    added, arrays = free_names(list(extra), own), {f"e{at}": values for at, values in enumerate(extra.values())}
    cells = [f"c{at}" for at in range(sheet.width)]
    cells += [f"nullif({e}, {'''NaN''' if values.dtype.kind == 'f' else BLANK!r})" for e, values in arrays.items()]
    if order is not None:
        arrays["place"] = np.full(len(first), -1)
        arrays["place"][order] = np.arange(len(order))
    sheet.db.register("extra", arrays)
    named = not ending.endswith((".csv", ".tsv", ".txt", ".xlsx")) and bool(ending)
    names = ['"' + name.replace('"', '""').replace("\0", "") + '"' for name in own + added] if named else None
    query = ", ".join(f"{cell} AS {names[at] if names else f'o{at}'}" for at, cell in enumerate(cells))
    query = f"SELECT {query} FROM {'cells POSITIONAL JOIN ' * bool(sheet.width)}extra"
    query += (chosen := "" if order is None else " WHERE extra.place >= 0 ORDER BY extra.place")
    header = None if sheet.header is None else [*sheet.header, *added]
    if ending == ".parquet":
        with replacing(path) as draft:
            sheet.db.execute(f"COPY ({query}) TO {literal(draft)} (FORMAT parquet)")
    elif ending == ".xlsx":
        if len(first if order is None else order) >= _MOST_ROWS or len(cells) > _MOST_COLUMNS:
            raise ValueError("A worksheet holds under 1,048,576 rows and 16,384 columns. Write .csv or .parquet.")
        with replacing(path) as draft:
            _write_workbook(itertools.chain([header] if header else [], _workbook_rows(sheet, query, order)), draft)
    else:
        further = f"SELECT {', '.join(cells[sheet.width :])} FROM extra{chosen}"
        _write_text(sheet, (query, further), len(first), order, header, path)
