"""Every kind of file gives the result of the clean CSV, and is written back as it was."""

import bz2
import datetime
import gzip
import json
import lzma
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
from command import ADDED, CLEAN, GROUPS, LINES, VALUES, fit, refusal, rows_of

import centroidal as cd

FRAME = pl.DataFrame(
    {"id": [line[0] for line in LINES[1:]], "name": "=1+1", "income": VALUES[:, 0], "rate": VALUES[:, 1]}
)


def workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    page = book.create_sheet("survey")
    for row in [
        ["Survey of 2024"],
        [],
        [*FRAME.columns, "day"],
        *([*row, datetime.date(2024, 5, 1)] for row in FRAME.rows()),
    ]:
        page.append(row)
    for cell in page["B"][3:]:
        cell.data_type = "s"
    book.save(path)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("inner/table.csv", CLEAN)


WRITERS = {
    "csv.gz": lambda path: path.write_bytes(gzip.compress(CLEAN.encode())),
    "tsv.bz2": lambda path: path.write_bytes(bz2.compress(CLEAN.replace(",", "\t").encode("utf-16"), 3)),
    "csv.xz": lambda path: path.write_bytes(lzma.compress(CLEAN.encode())),
    "zip": zipped,
    "parquet": FRAME.write_parquet,
    "jsonl": FRAME.write_ndjson,
    "json": FRAME.write_json,
    "xlsx": workbook,
}


@pytest.mark.parametrize("ending", WRITERS)
def test_each_format_from_a_file_and_from_a_pipe(save, tmp_path, ending):
    WRITERS[ending](path := tmp_path / f"it's [a] *.{ending}")
    assert fit(path) == fit("-", stdin=path.read_bytes()) == fit(save(CLEAN))


def test_a_letter_far_down_a_file_is_read(save):
    text = "name,x\n" + "a,1\nb,2\n" * 50_000 + "Łódź,3\n"
    fit(save(text), "--out", "out.csv", k=2)
    assert rows_of("out.csv")[-1][0] == "Łódź"


def test_workbooks_keep_text_as_text(save, tmp_path):
    workbook(tmp_path / "in.xlsx")
    FRAME.write_csv(tmp_path / "in.csv")
    for source in ("in.csv", "in.xlsx"):
        fit(source, "--out", "out.xlsx")
        header, first, *_ = openpyxl.load_workbook("out.xlsx").active.rows
        assert [cell.value for cell in header[-4:]] == ADDED
        assert [(cell.value, cell.data_type) for cell in first[:3]] == [
            ("0000", "s"),
            ("=1+1", "s"),
            (VALUES[0, 0], "n"),
        ]
    assert first[4].value == datetime.datetime(2024, 5, 1)
    assert "Its sheets are Sheet, survey" in refusal("fit", "in.xlsx", "-k", 2, "--sheet", "other")


def test_typed_files_keep_their_types_and_names(save):
    frame = FRAME.rename({"name": 'na"me); --'}).with_columns(day=pl.lit("2024-05-01T10:00:00Z"), ok=True)
    frame.write_parquet("in.parquet")
    frame.write_ndjson("in.jsonl")
    fit("in.parquet", "--out", "out.parquet")
    fit("in.jsonl", "--out", "out.jsonl")
    for written in (pl.read_parquet("out.parquet"), pl.read_ndjson("out.jsonl")):
        assert written.drop(ADDED).equals(frame)
        assert written["cluster"].to_list() == GROUPS.tolist()


@pytest.mark.parametrize("kind", [pl.List(pl.Float32), pl.Array(pl.Float64, 2)])
def test_a_column_of_vectors_is_not_scaled(save, kind):
    vectors = pl.Series([*VALUES.tolist(), None], dtype=kind)
    pl.DataFrame({"price": np.arange(61.0) ** 2, "v": vectors}).write_parquet("in.parquet")
    result = fit("in.parquet", "--out", "out.csv.gz")
    assert (result["columns"], result["scale"], result["rows_skipped"]) == (["v[0]", "v[1]"], "none", 1)
    assert pl.read_csv("out.csv.gz")["cluster"].to_list() == [*GROUPS, None]


def test_an_array_stands_in_for_a_column_of_vectors(save):
    pl.DataFrame({"v": VALUES.tolist()}).write_parquet("in.parquet")
    np.save("same.npy", VALUES)
    cd.fit_file("in.parquet", 3, save="m.npz")
    cd.fit_file("same.npy", 3, save="array.npz")
    for model, rows in (("m.npz", "same.npy"), ("array.npz", "in.parquet")):
        assert cd.predict_file(model, rows).columns["cluster"].tolist() == GROUPS.tolist()


def test_a_mostly_empty_column_costs_no_rows(save):
    FRAME.with_columns(bonus=pl.Series([5, 7, *[None] * 58])).write_csv("in.csv")
    result = cd.fit_file("in.csv", 3)
    assert result.labels.tolist() == GROUPS.tolist()
    assert "bonus (mostly empty)" in result.summary.notes[1]


def test_its_own_output_gives_the_same_result(save):
    assert fit(save(CLEAN), "--out", "once.csv") == fit("once.csv", "--out", "twice.csv")
    assert rows_of("twice.csv")[0][-8:] == ADDED + [f"{name}_2" for name in ADDED]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n".join(json.dumps({"v": [1] * size}) for size in (2, 2, 3)), "3 values in data row 3"),
        ("\n".join(json.dumps({"x": x}) for x in (1, 5, "lots", 2)), "Column 'x' has 'lots' in data row 3"),
        ('{"x": 1}\n{"x": ', "not a well-formed"),
        (gzip.compress(CLEAN.encode())[:-30], "cannot be unpacked"),
        (b"PAR1\x15\x04" + bytes(50), "not a well-formed"),
        (b"PK\x03\x04" + bytes(50), "cannot be unpacked"),
    ],
    ids=range(6),
)
def test_broken_files_get_one_message(save, content, message):
    assert message in refusal("fit", save(content), "-k", 2)
