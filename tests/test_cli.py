"""The command, from a file as people save it to the clustered file."""

import os
import sys

import numpy as np
import pytest
import reference
from command import ADDED, CLEAN, GROUPS, LINES, VALUES, fit, rows_of, run, succeed


def test_a_table_is_standardized_and_reported_in_its_own_units(save, tmp_path):
    result = fit(save(CLEAN), "--out", tmp_path / "out.csv")
    assert (result["k"], result["columns"], result["sizes"]) == (3, ["income", "rate"], [30, 20, 10])
    assert (result["rows_used"], result["rows_skipped"]) == (60, 0)
    centers = reference.means(VALUES, GROUPS, 3)
    np.testing.assert_allclose(result["centers"], centers)
    assert result["cost"] == pytest.approx(reference.cost(VALUES / VALUES.std(axis=0), centers / VALUES.std(axis=0)))
    header, *rows = rows_of(tmp_path / "out.csv")
    assert header == LINES[0] + ADDED
    assert [row[:5] for row in rows] == [[*line, str(group)] for line, group in zip(LINES[1:], GROUPS, strict=True)]


def _european(number):
    return f"{float(number):,.2f}".translate(str.maketrans(",.", ".,"))


SPELLINGS = {
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "spaces": CLEAN.replace(",", ", "),
    "title": "Survey of 2024\n\n" + CLEAN,
    "padded title": "Survey,,,\n,,,\n" + CLEAN + ",,,\n\n",
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "european": "id;name;income;rate\n"
    + "".join(f"{a};{b};{_european(c)};{_european(d)}\n" for a, b, c, d in LINES[1:]),
    "currency": "id,name,income,rate\n" + "".join(f'{a},{b},"${float(c):,.2f}",{d}%\n' for a, b, c, d in LINES[1:]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_other_spellings_give_the_same_result(save, spelling):
    assert fit(save(SPELLINGS[spelling], "it's [a] *.csv")) == fit(save(CLEAN))


@pytest.mark.parametrize(
    "content", [*SPELLINGS.values(), CLEAN, CLEAN[:-1], "\n\n ,\n" + CLEAN, CLEAN + "0099,short\n"], ids=lambda _: ""
)
def test_large_files_are_treated_as_small_ones(save, monkeypatch, tmp_path, content):
    expected = fit(save(content), "--out", "held.csv")
    picks = succeed("select", "table.csv", "-k", 9)
    monkeypatch.setattr("centroidal.files.delimited._MOST_HELD", 0)
    assert succeed("select", "table.csv", "-k", 9) == picks
    assert fit("table.csv", "--out", "streamed.csv") == expected
    assert (tmp_path / "streamed.csv").read_bytes() == (tmp_path / "held.csv").read_bytes()
    assert "'lots' in data row 61" in run("fit", save(CLEAN + "0099,x,lots,1\n"), "-k", 2).stderr


def test_k_means_does_not_wait_for_scikit_learn(save, python):
    commands = [["fit", str(save(CLEAN)), "-k", "auto", "--save", "m.npz"], ["predict", "m.npz", "table.csv"]]
    script = f"import sys; from command import succeed; [succeed(*c) for c in {commands!r}]; print(list(sys.modules))"
    assert "sklearn" not in python(script)


@pytest.mark.parametrize("line", ["{} {}\n", "  {:9}  {:9}\n", "{};{}\n"])
def test_bare_numbers(save, line):
    text = "".join(line.format(*row) for row in VALUES)
    result = fit(save(text.replace(".", ",") if ";" in line else text))
    np.testing.assert_allclose(result["centers"], reference.means(VALUES, GROUPS, 3))


@pytest.mark.parametrize("header", ["", "0,1\n", "x,y\n"])
def test_no_row_is_lost_to_or_gained_from_the_header(save, header):
    result = fit(save(header + "".join(f"{a},{b}\n" for a, b in VALUES)), "--scale", "none")
    np.testing.assert_allclose(result["centers"], reference.means(VALUES, GROUPS, 3))


def test_the_output_keeps_cells_delimiter_and_encoding(save, tmp_path):
    text = 'cluster;x";y\n' + '1;"a;""b""\nc";1,5\n2;=1+1;NA\n1; Zoë and Åsa ;2,5\n2;d;9,5\n'
    result = fit(save(text.replace('x"', "x").encode("utf-16")), "--out", tmp_path / "out.csv", k=2)
    assert (result["columns"], result["centers"], result["rows_skipped"]) == (["y"], [[2.0], [9.5]], 1)
    assert [row[:4] for row in rows_of(tmp_path / "out.csv", ";", "utf-16")] == [
        ["cluster", "x", "y", "cluster_2"],
        ["1", 'a;"b"\nc', "1,5", "0"],
        ["2", "=1+1", "NA", ""],
        ["1", " Zoë and Åsa ", "2,5", "0"],
        ["2", "d", "9,5", "1"],
    ]


@pytest.mark.parametrize("held", [0, 2**30])
def test_a_large_file_keeps_its_order(save, tmp_path, monkeypatch, held):
    monkeypatch.setattr("centroidal.files.delimited._MOST_HELD", held)
    x = np.random.default_rng(0).permutation(1_200_000) + 0.5
    fit(save("x\n" + "\n".join(map(str, x))), "--out", tmp_path / "out.csv", k=2)
    written = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(written[:, 0], x)
    assert np.count_nonzero(np.diff(written[np.argsort(x), 1])) == 1


def test_an_array_keeps_its_scale(tmp_path):
    np.save(tmp_path / "a.npy", np.vstack([VALUES, [np.nan, 1]]))
    result = fit(tmp_path / "a.npy", "--out", tmp_path / "out.csv")
    assert result["cost"] == pytest.approx(reference.cost(VALUES, reference.means(VALUES, GROUPS, 3)))
    np.testing.assert_array_equal(np.genfromtxt(tmp_path / "out.csv", delimiter=",")[1:-1, :3], np.c_[VALUES, GROUPS])
    fit(tmp_path / "a.npy", "--out", tmp_path / "labels.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "labels.npy"), [*GROUPS, -1])


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("", [], "no rows"),
        ("a,b\n", [], "no rows"),
        ("a,b\nx,y\nz,w\n", [], "no column of measurements"),
        ("a,b\n1,2\n3,5\n", [], "more clusters (3) than rows"),
        (CLEAN + "0099,x,lots,1\n", [], "Column 'income' has 'lots' in data row 61"),
        (CLEAN + "0099,x,inf,1\n", [], "Column 'income' has 'inf' in data row 61"),
        (CLEAN + f",Total,{VALUES[:, 0].sum():.2f},{VALUES[:, 1].sum():.2f}\n", [], "totals"),
        (CLEAN + "0099,Smith, J,1200,1\n", [], "data row 61"),
        ("a;b\n1,234;1\n5,678;7\n9,123;2\n", [], "may mean 1234 or 1.234"),
        (CLEAN, ["--columns", "income,age"], "no column 'age'"),
        (CLEAN, ["--out", "table.csv"], "is the input file"),
        (CLEAN, ["--out", "nowhere/out.csv"], "does not exist"),
        (CLEAN, ["--out", "out.pdf"], "Cannot write .pdf"),
        (b"\x93NUMPY\x01\x00", [], "not a whole .npy file"),
        (bytes(range(256)) * 9, [], "not a text file"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_input_gets_one_message(save, tmp_path, monkeypatch, content, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = run("fit", save(content), "-k", 3, *arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert os.listdir() == ["table.csv"]


def test_the_decimal_mark_can_be_given(save):
    path = save("a;b\n1,234;1\n5,678;7\n")
    assert fit(path, "--decimal", "comma", k=1)["centers"] == [pytest.approx([3.456, 4])]


def test_the_demo_finds_the_grapes(tmp_path):
    assert run("demo", "--out", tmp_path / "new").exit_code == 0
    rows = rows_of(tmp_path / "new" / "wine_clusters.csv")[1:]
    assert sum(max(sum(row[0] == grape and row[-4] == c for row in rows) for c in "012") for grape in "ABC") > 165


@pytest.mark.skipif(sys.platform == "win32", reason="there is no pty here")
def test_a_terminal_gets_a_progress_bar(save, python):
    command = [sys.executable, "-m", "centroidal", "fit", str(save(CLEAN)), "-k", "3"]
    assert "━" in python(f"import pty; pty.spawn({command!r})", TERM="xterm", PYTHONUTF8="1")


@pytest.mark.parametrize(
    ("name", "used", "skipped", "width"),
    [
        ("tables/mall_customers.csv", 200, 0, 3),
        ("tables/penguins.csv", 342, 2, 5),
        ("tables/credit_card.csv", 8636, 314, 17),
        ("tables/winequality_red.csv", 1599, 0, 12),
        ("vectors/sift5k.npy", 5000, 0, 128),
    ],
)
def test_public_files(data, name, used, skipped, width):
    result = fit(data / name, k=5)
    assert (result["rows_used"], result["rows_skipped"], len(result["columns"])) == (used, skipped, width)
