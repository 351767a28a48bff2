"""python tests/fuzz.py [ROUNDS [SEED]]: damage our own sample files, and read them under a cap on memory and time.

Each has to give a result or a ValueError. It prints those that do neither, and keeps them in the current folder.
"""

import copy
import gzip
import io
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from command import CLEAN, VALUES

import centroidal as cd
from centroidal.files import archive
from centroidal.playground.engine import Engine

MEMORY, SECONDS = 8 * 2**30, 60  # of address space; and for one file, which may have to compile
TOKENS = [
    b",",
    b'"',
    b"\n",
    b"\r",
    b"\0",
    b"\t",
    b";",
    b"-",
    b"e999",
    b"nan",
    b"\xff\xfe",
    b"9" * 30,
    b"[",
    b"{",
    b"\xff" * 4,
]
ODD = [None, True, -1, 0, 2**70, 1e300, "", "cosine", "precomputed", "tied", [], [[1]], {"float": "nan"}, {"dict": {}}]


def tables():
    frame, found = pd.read_csv(io.StringIO(CLEAN)), {"t.csv": CLEAN.encode(), "t.csv.gz": gzip.compress(CLEAN.encode())}
    found["t.jsonl"] = frame.to_json(orient="records", lines=True).encode()
    writers = {
        "t.xlsx": frame.to_excel,
        "t.parquet": lambda file: frame.to_parquet(file, compression=None),
        "v.parquet": pd.DataFrame({"vector": list(VALUES)}).to_parquet,
        "t.npy": lambda file: np.save(file, VALUES),
    }
    for name, write in writers.items():
        write(file := io.BytesIO())
        found[name] = file.getvalue()
    return found


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        at = int(rng.integers(min(len(content), 130) + 1 if rng.random() < 0.3 else len(content) + 1))
        length, token = (
            int(rng.choice([0, 1, 1, 4, 50, 10**6], p=[0.2, 0.3, 0.3, 0.1, 0.05, 0.05])),
            rng.integers(len(TOKENS)),
        )
        content[at : at + length] = [TOKENS[token], rng.bytes(min(length, 50)), content[max(0, at - 40) : at]][
            rng.integers(3)
        ]
    return bytes(content)


def write_altered_model(path, saved, rng):
    """With a checksum that matches, so that the checks behind it are reached."""
    model, arrays = copy.deepcopy(saved)
    state, name = model["model"][1]["dict"], rng.choice(list(arrays))
    if rng.random() < 0.5:
        state[rng.choice(list(state))] = ODD[rng.integers(len(ODD))]
    else:
        array = arrays[name]
        choices = [
            array[:-1],
            array[..., :1],
            array.T,
            array[None],
            array * np.nan,
            array * 1e300,
            array + 99,
            -array - 9,
        ]
        arrays[name] = [*choices, array.astype(str), array.astype(np.int8), array.astype(np.float16)][rng.integers(11)]
    archive.write(path, model, arrays)


def trials(folder, rounds, rng):
    """Each file, and the call that reads it."""
    samples, engine = tables(), Engine()
    models = {path: archive.read(path) for path in sorted(Path(__file__).with_name("models").glob("*.npz"))}
    widths = {path: cd.load(path).n_features_in_ for path in models}
    for _ in range(rounds):
        for name, content in samples.items():
            (path := folder / name).write_bytes(damaged(content, rng))
            yield path, lambda path=path: cd.fit_file(path, 2, effort="plain", out=folder / "out.csv", bare=True)
            if name.endswith((".parquet", ".npy")):
                yield (
                    path,
                    lambda path=path: cd.fit_file(f"{path}*", 2, effort="plain", out=folder / "out.csv", bare=True),
                )
            if rng.random() < 0.2:
                yield path, lambda path=path: engine.answer("upload", {}, path.read_bytes())
        for source, saved in models.items():
            path = folder / "m.npz"
            path.write_bytes(damaged(source.read_bytes(), rng)) if rng.random() < 0.3 else write_altered_model(
                path, saved, rng
            )
            np.save(folder / "rows.npy", rng.random((500, widths[source])))
            yield path, lambda path=path: cd.predict_file(path, folder / "rows.npy", force=True)
    engine.clouds.close()


def main(rounds=200, seed=0):
    def overdue(*_):
        raise SystemError(f"over {SECONDS} s")

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    signal.signal(signal.SIGALRM, overdue)
    warnings.simplefilter("ignore")
    counts = {"results": 0, "refusals": 0, "faults": 0}
    with tempfile.TemporaryDirectory() as folder:
        for path, call in trials(Path(folder), rounds, np.random.default_rng(seed)):
            signal.alarm(SECONDS)
            try:
                call()
                counts["results"] += 1
            except ValueError:
                counts["refusals"] += 1
            except BaseException as error:  # a panic in a library's Rust is no Exception
                counts["faults"] += 1
                Path(kept := f"fault-{counts['faults']}-{path.name}").write_bytes(path.read_bytes())
                place = traceback.extract_tb(error.__traceback__)[-1]
                print(f"{kept}: {error!r:.150} in {Path(place.filename).name}:{place.lineno}", flush=True)
    print(counts)
    return int(counts["faults"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
