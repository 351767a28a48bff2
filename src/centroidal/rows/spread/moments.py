"""The passes of EM over blocks."""

from typing import Any

import numpy as np

from centroidal.rows.moments import Gaussians, MomentRows
from centroidal.rows.protocol import Doubles
from centroidal.rows.spread.blocks import Blocks
from centroidal.rows.spread.store import Block, Summary, add


def _sums(block: Block, shares: Any, anchors: Doubles, full: bool) -> Summary:
    if callable(shares):
        shares = shares(block.raw)
    elif isinstance(shares, np.ndarray):
        shares = shares[block.start : block.start + len(block.raw)]
    return MomentRows(block.X, block.weights).sums_about(shares, anchors, full)


class SpreadMoments(MomentRows):
    """All blocks sum about the same anchors, so their sums add. Labels may be `Blocks` too."""

    def __init__(self, X: Blocks) -> None:
        self._X, self.shape = X, (len(X), X.shape[1])

    def sums_about(self, shares: Gaussians | Any, anchors: Doubles, full: bool) -> Summary:
        return self._X.fold(_sums, add, shares, anchors, full)
