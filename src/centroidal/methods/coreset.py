"""A weighted sample that stands for rows over which a pass is dear."""

import numpy as np

from centroidal.rows.protocol import Sample, Streamed


def even_sample(rows: Streamed, size: int, rng: np.random.Generator) -> Sample:
    """`size` of the rows that have weight, or nearly all of them if there are few more."""
    return rows.sample(4 * size + 100, size, int(rng.integers(2**62)))


def coreset_size(rows: Streamed, k: int) -> int:
    return max(4 * k, min(max(64 * k, 20_000), 2**22 // rows.shape[1]))
