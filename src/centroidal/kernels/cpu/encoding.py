"""Rows and centers as the screens see them: moved into a frame near the data, then in 32, 16 or 8 bits.

A *word* is 32 bits: one float32 value, or two or four quantized ones. All are stored in float32 arrays.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from centroidal.kernels.cpu.access import load, reinterpret, store
from centroidal.kernels.cpu.exact import Doubles, Floats, Ints
from centroidal.kernels.cpu.matrix import Matrix, prefetch_row, read, read_row
from centroidal.kernels.cpu.team import Shared
from centroidal.kernels.cpu.vector import BLOCK, absolute, convert, fma, largest, low_bytes, maximum, splat, total
from centroidal.runtime.cpu import TARGET
from centroidal.runtime.jit import inline

# A coded row is a header and then its words. A tile has the same header, as its first vectors.
SQUARE, STEP, RESIDUAL, HEADER = 0, 1, 2, 4
# The rows of Panel.terms.
BIAS, CENTER_STEP, NORM, CENTER_RESIDUAL, OFFSET, SLOT, TERMS = 0, 1, 2, 3, 4, 5, 6

ROW_ZERO = 0 if TARGET.byte_dot == "sdot" else 128  # the byte that stands for 0
ROW_LEVELS = 127
CENTER_LEVELS = 64 if TARGET.byte_dot == "avx2" else 127  # there, 2 x 255 x 64 must fit in an int16
NORM_LEVELS = 32_000  # in 16 bits, a vector's norm is so many steps: no value and no dot product can overflow
LEAST_SQUARE = 2.0**-110

FAR = 2.0**78  # the score of a center whose squared norm exceeds 4 FAR, and of an unused slot
WILD = 2.0**74  # a row with a squared norm or a best score past this is settled with no help from the screen
ROUNDER = 1.5 * 2.0**23  # adding it rounds a float32 to an integer, and leaves that in the lowest bits


class Frame(NamedTuple):
    """The screens work on (x - origin) * scale."""

    origin: NDArray[np.floating]  # in the working type of the rows, and at least four long
    scale: float  # a power of two


class Panel(NamedTuple):
    """Centers, one a *slot*, in an order that keeps each group together."""

    words: Floats  # [slot // BLOCK][word][slot % BLOCK]: -2c in float32, or c in 16 or 8 bits
    terms: Floats  # (TERMS, slots)
    order: Ints  # (slots,): the center in each; those past the first k are unused
    depth: int  # words for each center
    slot_mask: int  # the bits that number a slot within its group, as the SLOT terms do
    bits: int  # for one value
    slack: float  # a score errs by at most slack * (|x|^2 + |c|^2), besides the residuals of 8-bit codes


@inline
def _place(X: Matrix, row: int, frame: Frame, values: Floats) -> tuple[Any, Any]:
    """Write a row in the frame to `values`, which is padded with zeros. Returns its squared norm and its peak."""
    d = X.shape[1]
    if d < 16:
        for column in range(d):
            values[column] = (read(X, row, column) - frame.origin[column]) * frame.scale
    else:
        for start in range(0, d, 16):
            column = min(start, d - 16)
            moved = (read_row(X, row, column, 16) - load(frame.origin, column, 16)) * frame.scale
            store(values, column, convert(moved, np.float32))
    squares = peaks = splat(np.float32(0), 16)
    for column in range(0, d, 16):
        x = load(values, column, 16)
        squares, peaks = fma(x, x, squares), maximum(absolute(x), peaks)
    return total(squares), largest(peaks)


@inline
def _quantize(values: Floats, peak: float, levels: int, zero: int, out: Floats, at: int) -> tuple[Any, Any, Any]:
    """Write round(values / step) + zero as bytes. Returns the step, the residual's norm and the sum of the levels."""
    step = np.float32(max(peak, 2.0**-100) / levels)
    inverse = np.float32(1) / step
    errors = sums = splat(np.float32(0), 16)
    for column in range(0, len(values), 16):
        x = load(values, column, 16)
        shifted = fma(x, inverse, ROUNDER + zero)
        store(out, at + column // 4, low_bytes(shifted))
        level = shifted - (ROUNDER + zero)
        error = fma(level, -step, x)
        errors, sums = fma(error, error, errors), sums + level
    return step, np.sqrt(total(errors)), total(sums)


@inline
def encode_rows(X: Matrix, frame: Frame, start: int, stop: int, codes: Floats, first: int, values: Floats) -> None:
    """Quantize X[start:stop] into codes[first:], in 8 bits."""
    for row in range(start, stop):
        at = first + row - start
        prefetch_row(X, min(row + 2, X.shape[0] - 1))
        square, peak = _place(X, row, frame, values)
        step, residual, _ = _quantize(values, peak, ROW_LEVELS, ROW_ZERO, codes, at * codes.shape[1] + HEADER)
        codes[at, SQUARE], codes[at, STEP], codes[at, RESIDUAL] = square, step, residual


@Shared
def fill_panel(
    seat: int, start: int, stop: int, centers: Doubles, shifts: Doubles, frame: Frame, panel: Panel, buffers: Floats
) -> float:
    """Write the centers whose shift is not 0 to their slots."""
    terms, values = panel.terms, buffers[seat]  # each center's words overwrite its values
    integers, halves = reinterpret(terms, np.int32), reinterpret(values, np.int16)
    for slot in range(start, stop):
        center = panel.order[slot]
        if shifts[center] == 0:
            continue
        square, peak = _place(centers, center, frame, values)
        terms[BIAS, slot] = square * (1 - panel.slack)
        if not square < 4 * FAR:
            terms[BIAS, slot], square, peak = FAR, np.float32(0), np.float32(0)
            for column in range(len(values)):
                values[column] = 0
        terms[NORM, slot] = np.sqrt(square)
        if panel.bits == 8:
            step, residual, levels = _quantize(values, peak, CENTER_LEVELS, 0, values, 0)
            terms[CENTER_STEP, slot], terms[CENTER_RESIDUAL, slot] = -2 * step, residual
            integers[OFFSET * terms.shape[1] + slot] = -ROW_ZERO * int(levels)
        elif panel.bits == 16:
            inverse = NORM_LEVELS / np.sqrt(max(square, LEAST_SQUARE))
            terms[CENTER_STEP, slot] = -2 / inverse
            for column in range(2 * panel.depth):
                halves[column] = np.rint(values[column] * inverse)
        first, factor = (slot - slot % BLOCK) * panel.depth + slot % BLOCK, np.float32(-2)
        for word in range(panel.depth):
            panel.words[first + word * BLOCK] = values[word] * factor if panel.bits == 32 else values[word]
        for column in range(centers.shape[1], len(values)):
            values[column] = 0
    return 0.0
