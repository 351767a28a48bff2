"""One pass of EM over a chunk of rows: densities, responsibilities and centered moments, in float64.

Densities are found with one row in each lane. Moments are summed with one column in each lane, and only over the rows
for which a component has a share above 2^-42. Columns are padded with zeros to a multiple of 8.
"""

import math
from typing import NamedTuple

import numpy as np

from centroidal.kernels.cpu.access import load, load_like, spaced, store, store_spaced
from centroidal.kernels.cpu.exact import Doubles, Ints
from centroidal.kernels.cpu.exponential import exp
from centroidal.kernels.cpu.matrix import Matrix, read
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import BLOCK, TILE, Lanes, fma, maximum, splat, stacked_sum
from centroidal.runtime.jit import inline

CHUNK = 256
DEPTH = BLOCK // 2  # whitened columns of a tile that stay in registers
_NEGLIGIBLE = 2.0**-42
_ZERO = np.zeros(1)


class Components(NamedTuple):
    """log(weight x density) = offset - |whitened x - mean|^2 / 2"""

    offsets: Doubles  # (k,)
    means: Doubles  # (k, d); whitened if there is one factor for all, less the `origin`
    scales: Doubles  # (k, d): the inverse deviations of the columns, unless there are k factors
    factors: Doubles  # (k or 1 or 0, d, padded): upper triangular
    origin: Doubles  # (d,), or empty if each component has its own factor or none


class Sums(NamedTuple):
    """For each part of the rows. With no parts, nothing is summed."""

    part_rows: int
    anchors: Doubles  # (k, padded): moments are taken about these
    totals: Doubles  # (parts, k + 1): the masses, then the log-likelihood
    firsts: Doubles  # (parts, k, padded)
    squares: Doubles  # (parts, k, padded)
    products: Doubles  # (parts, k, padded / 8, padded, 8): [b, i, j] is of columns i and 8 b + j, for i < 8 b + 8


class Scratch(NamedTuple):
    """For each seat."""

    tiles: Doubles  # (seats, 2, padded, TILE): the rows, and the same whitened
    rows: Doubles  # (seats, CHUNK, padded), or empty if nothing is summed
    shares: Doubles  # (seats, k + 2, CHUNK): of each component; then each row's highest score, and its sum of shares
    listed: Ints  # (seats, CHUNK + 1)
    kept: Doubles  # (seats, CHUNK): the weighted shares of the listed rows
    gaps: Doubles  # (seats, 2, padded / 8, CHUNK, 8): from the anchor, and the same times the share


@inline
def _whiten(tile: Doubles, mean: Doubles, factor: Doubles, first: int) -> Lanes:
    block = spaced(factor, first, 1, DEPTH, TILE) * (load(tile, 0, TILE) - mean[0])
    for column in range(1, min(len(mean), first + DEPTH)):
        entries = spaced(factor, column * factor.shape[1] + first, 1, DEPTH, TILE)
        block = fma(load(tile, column * TILE, TILE) - mean[column], entries, block)
    return block


@inline
def _score_tile(g: Components, tiles: Doubles, shares: Doubles, at: int) -> None:
    """Write the shares of a tile's rows: the highest of each row is 1."""
    (k, d), tile, top = g.means.shape, tiles[0], splat(-np.inf, TILE)
    if len(g.origin):
        for first in range(0, d, DEPTH):
            store(tiles[1], first * TILE, _whiten(tile, g.origin, g.factors[0], first))
        tile = tiles[1]
    for j in range(k):
        squares = splat(0.0, TILE)
        if len(g.scales):
            for column in range(d):
                gap = (load(tile, column * TILE, TILE) - g.means[j, column]) * g.scales[j, column]
                squares = fma(gap, gap, squares)
        else:
            for first in range(0, d, DEPTH):
                block = _whiten(tile, g.means[j], g.factors[j], first)
                squares = squares + stacked_sum(block * block)
        score = fma(squares, -0.5, g.offsets[j])
        store(shares, j * CHUNK + at, score)
        top = maximum(score, top)
    total = splat(0.0, TILE)
    for j in range(k):
        share = exp(load(shares, j * CHUNK + at, TILE) - top)
        store(shares, j * CHUNK + at, share)
        total = total + share
    store(shares, k * CHUNK + at, top)
    store(shares, (k + 1) * CHUNK + at, total)


@inline
def _add_products(gaps: Doubles, count: int, products: Doubles) -> None:
    for block in range(len(products)):
        for first in range(0, 8 * block + 8, BLOCK):
            base = first // 8 * CHUNK * 8 + first % 8
            sums = spaced(gaps[1], base, 1, BLOCK, 8) * load(gaps, block * CHUNK * 8, 8)
            for at in range(1, count):
                weighed = spaced(gaps[1], base + 8 * at, 1, BLOCK, 8)
                sums = fma(load(gaps, (block * CHUNK + at) * 8, 8), weighed, sums)
            store(products[block], first * 8, sums + load_like(products[block], first * 8, sums))


@inline
def _add_columns(s: Sums, part: int, j: int, first: int, count: int, scratch: Scratch, seat: int, zeros: Lanes) -> None:
    """As many from the `first` as `zeros` holds, in vectors of 8."""
    listed, rows, gaps, padded = scratch.listed[seat], scratch.rows[seat], scratch.gaps[seat], s.anchors.shape[1]
    anchor, firsts, squares = load_like(s.anchors, j * padded + first, zeros), zeros, zeros
    for at in range(count):
        gap = load_like(rows, listed[at] * padded + first, zeros) - anchor
        weighed = gap * scratch.kept[seat, at]
        firsts, squares = firsts + weighed, fma(weighed, gap, squares)
        if s.products.shape[2]:
            store_spaced(gaps, first * CHUNK + 8 * at, 8 * CHUNK, gap)
            store_spaced(gaps, (padded + first) * CHUNK + 8 * at, 8 * CHUNK, weighed)
    store(s.firsts[part, j], first, load_like(s.firsts[part, j], first, zeros) + firsts)
    store(s.squares[part, j], first, load_like(s.squares[part, j], first, zeros) + squares)


@inline
def _add_moments(s: Sums, part: int, j: int, shares: Doubles, size: int, scratch: Scratch, seat: int) -> int:
    """Returns how many of the chunk's rows have counted."""
    count, mass, padded = 0, 0.0, s.anchors.shape[1]
    for at in range(size):
        scratch.listed[seat, np.uint64(count)], count = at, count + (shares[j, at] > _NEGLIGIBLE)
    for at in range(count):
        row = np.uint64(scratch.listed[seat, at])
        scratch.kept[seat, at] = shares[j, row] * shares[len(shares) - 1, row]
        mass += scratch.kept[seat, at]
    s.totals[part, j] += mass
    if count:
        for first in range(0, padded - 8, 16):
            _add_columns(s, part, j, first, count, scratch, seat, spaced(_ZERO, 0, 0, 2, 8))
        if padded % 16:
            _add_columns(s, part, j, padded - 8, count, scratch, seat, splat(0.0, 8))
        _add_products(scratch.gaps[seat], count, s.products[part, j])
    return count


@Shared
def expect(
    seat: int, start: int, stop: int, X: Matrix, weights: Doubles, g: Components, s: Sums, scratch: Scratch,
    labels: Ints, logs: Doubles, odds: Doubles,
) -> float:  # fmt: skip
    """With no components, `labels` are the responsibilities. Else they, `logs` and `odds` are written, unless empty."""
    (k, d), size = (scratch.shares.shape[1] - 2, X.shape[1]), stop - start
    tiles, rows, shares, scored = scratch.tiles[seat], scratch.rows[seat], scratch.shares[seat], len(g.means) > 0
    for first in range(0, size, TILE):
        for at in range(min(TILE, size - first)):
            for column in range(d):
                tiles[0, column, at] = value = read(X, start + first + at, column)
                if len(rows):
                    rows[first + at, column] = value
        if scored:
            _score_tile(g, tiles, shares, first)
    likelihood = 0.0
    for at in range(size):
        row, log = start + at, 0.0
        weight = weights[row] if len(weights) else 1.0
        if scored:
            log = shares[k, at] + math.log(shares[k + 1, at])
            best = 0
            while len(labels) and best < k - 1 and shares[best, at] < 1:
                best += 1
            if len(labels):
                labels[row] = best
            if len(logs):
                logs[row] = log
            for j in range(odds.shape[1]):
                odds[row, j] = shares[j, at] / shares[k + 1, at]
        else:
            for j in range(k):
                shares[j, at] = j == labels[row]
        shares[k + 1, at] = weight / shares[k + 1, at] if scored else weight
        likelihood += weight * log if weight else 0.0
    counted, part = 0, start // s.part_rows
    if len(s.totals):
        s.totals[part, k] += likelihood
        for j in range(k):
            counted += _add_moments(s, part, j, shares, size, scratch, seat)
    return (counted + size * k) * (2 + d * (1 + d * (len(g.factors) > 0) / 4) / 8)
