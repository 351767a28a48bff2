"""Running the command, and a small table for it."""

import csv
import json

import numpy as np
import reference
from typer.testing import CliRunner

from centroidal.cli.main import app

GROUPS = np.repeat([0, 1, 2], [30, 20, 10])
VALUES = np.round(np.array([[1200, 2], [5300, 9], [9400, -4]])[GROUPS] + reference.uniform(60) * [99, 1], 2)
LINES = [["id", "name", "income", "rate"]] + [
    [f"{i:04}", f"Zoë {i}", f"{a:.2f}", f"{b:.2f}"] for i, (a, b) in enumerate(VALUES)
]
CLEAN = "".join(",".join(line) + "\n" for line in LINES)
ADDED = ["cluster", "distance", "runner_up", "margin"]


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], stdin, catch_exceptions=False)


def succeed(*arguments, stdin=None):
    result = run(*arguments, stdin=stdin)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def refusal(*arguments):
    result = run(*arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    return result.stderr


def fit(path, *arguments, k=3, stdin=None):
    return json.loads(succeed("fit", path, *["-k", k] * bool(k), "--json", *arguments, stdin=stdin))


def rows_of(path, delimiter=",", encoding="utf-8"):
    with open(path, encoding=encoding, newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))
