"""One matrix in every kind of home, and a Dask cluster of worker processes on loopback."""

import contextlib

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster

KINDS = ["file", "memmap", "npy shards", "parquet columns", "parquet vectors", "dask array", "dask frame"]
SMALL = "100kB"  # a limit that cuts even a few thousand rows into many blocks


@contextlib.contextmanager
def cluster(workers=2):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=workers, **options) as local, Client(local) as client:
        yield client


def uneven(n):
    """Lengths, of which some are 0 and one is 1."""
    return (0, n // 7, 1, 0, n // 2, n - n // 7 - 1 - n // 2, 0)


def vectors(X):
    return pa.FixedSizeListArray.from_arrays(pa.array(X.ravel()), X.shape[1])


def housed(kind, X, folder):
    """What a user would pass in place of X."""
    folder.mkdir(exist_ok=True)
    pieces, names = np.split(X, np.cumsum(uneven(len(X)))[:-1]), [f"x{at}" for at in range(X.shape[1])]
    if kind in ("file", "memmap"):
        np.save(folder / "X.npy", X)
        return folder / "X.npy" if kind == "file" else np.load(folder / "X.npy", mmap_mode="r")
    if kind == "dask array":
        return da.from_array(X, chunks=(uneven(len(X)), 2))
    if kind == "dask frame":
        frame = pd.DataFrame(np.repeat(X, 2, axis=0), columns=names)
        return (lazy := dd.from_pandas(frame, npartitions=5))[lazy.index.to_series() % 2 == 0]  # of unknown lengths
    for at, piece in enumerate(pieces, 7):  # part-10 has to follow part-9
        if kind == "npy shards":
            np.save(folder / f"part-{at}.npy", piece)
        else:
            table = (
                {"vector": vectors(piece)}
                if kind == "parquet vectors"
                else dict(zip(names, piece.T.copy(), strict=True))
            )
            pq.write_table(
                pa.table({"name": ["a"] * len(piece) or pa.array([], pa.string()), **table}),
                folder / f"part-{at}.parquet",
                row_group_size=300,
            )
    return folder if kind != "npy shards" else str(folder / "part-*.npy")
