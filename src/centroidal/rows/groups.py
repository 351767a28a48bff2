"""Order centers so that each run of them lies close together, which is what makes a group's bound tight."""

import numpy as np
from numpy.typing import NDArray

from centroidal.rows.protocol import Centers


def group_order(centers: Centers, size: int) -> NDArray[np.intp]:
    """Halve the centers again and again along their widest direction, cutting only at multiples of `size`."""
    if len(centers) <= size:
        return np.arange(len(centers))
    points = centers - centers.mean(axis=0, dtype=np.float64)
    points = (points / (np.abs(points).max() or 1)).astype(np.float32)

    def halve(members: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        if len(members) <= size:
            return [members]
        cloud = points[members]
        cloud -= cloud.mean(axis=0)
        # Power iteration, by einsum: BLAS would leave its threads spinning on our cores.
        heights = np.einsum("ij,ij->i", cloud, cloud)
        for _ in range(4):
            heights = np.einsum("ij,j->i", cloud, np.einsum("ij,i->j", cloud, heights / (np.abs(heights).max() or 1)))
        members = members[np.argsort(heights, kind="stable")]
        cut = -(-len(members) // size) // 2 * size
        return halve(members[:cut]) + halve(members[cut:])

    return np.concatenate(halve(np.arange(len(centers))))
