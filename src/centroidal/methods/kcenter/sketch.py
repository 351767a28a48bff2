"""The problem on few enough rows that pairs of them can be listed, and what a result there says of all rows."""

import numpy as np

from centroidal.methods.kcenter import bounds
from centroidal.methods.kcenter.pairs import Pairs
from centroidal.methods.kcenter.problem import Problem, Siting
from centroidal.methods.kcenter.recenter import Balls
from centroidal.methods.kcenter.search import Descent
from centroidal.methods.seeding import traverse_farthest
from centroidal.rows.homes import open_rows
from centroidal.rows.protocol import Doubles, Indices, Points


def affordable_rows(problem: Problem, k: int, long: bool) -> int:
    """The size of a sketch for k centers, or 0 if none that is of any use would fit the budget."""
    size = min((4e9 if long else 4e8) / problem.pair_time / (12 * k + 60), 30_000 if long else 6000)
    if problem.is_flat:
        size = max(size, min(30 * k + 4000, 200_000))
    if problem.spare:  # every row is a demand
        size = min(size, (5e7 / problem.pair_time) ** 0.5, 700 * (k + 2) ** 0.5)
    return int(size) if size >= min(problem.n, 3 * k) else 0


def _net(problem: Problem, size: int, kept: Indices, rng: np.random.Generator) -> tuple[Indices, Doubles, float]:
    """Rows that stand for all, half by weight and half far apart; the weight nearest to each; how far that may lie."""
    drawn = np.union1d(kept, problem.draw(size // 2, rng))
    walk = traverse_farthest(problem.points, size - len(drawn), problem.points.take(drawn))
    rows = np.concatenate([drawn, walk.picks])
    walk.labels[rows] = np.arange(len(rows))
    order = rows.argsort()
    return (
        rows[order],
        np.asarray(np.bincount(walk.labels, problem.weights)[order], float),
        float(walk.squares.max()) ** 0.5,
    )


def _places(part: Problem, best: Siting, rng: np.random.Generator) -> Points:
    """For centers anywhere: the rows, the present centers, and the middles of a few rows that lie near each other."""
    points, count = part.points, min(20 * part.n**2, 3000, 100 + 100_000 // part.points.shape[1])
    firsts = rng.integers(part.n, size=count)
    balls, middles = Balls(part, points.take(firsts)), []
    for _ in range(min(points.shape[1], 3)):
        others, centers = firsts.copy(), balls.centers()
        for _ in range(min(4 * len(best.centers), 200)):
            tried = rng.integers(part.n, size=count)
            near = np.square(points.take(tried) - centers, dtype=np.float64).sum(axis=1) < 4 * best.square
            others[near] = tried[near]
        balls.add(points.take(others))
        middles.append(balls.centers())
    places = [points.take(np.arange(part.n)), best.centers, np.unique(np.concatenate(middles), axis=0)]
    return open_rows(np.concatenate(places))


class Sketch:
    """Holds a search that starts from the centers of `best`, and lists pairs up to their radius or to `reach`."""

    def __init__(self, problem: Problem, best: Siting, size: int, rng: np.random.Generator, reach: float = 0.0) -> None:
        fixed, bounding = len(problem.fixed), reach > 0
        free, indices = best.centers[fixed:], best.indices[fixed:]
        self._whole, self._net, self._rows, self._slop = problem, problem, np.arange(problem.n), 0.0
        if problem.n > size:
            self._rows, masses, self._slop = _net(problem, size, indices[indices >= 0], rng)
            self._net = problem.part(self._rows, masses)
        self._complete = self._net is problem or (problem.triangular and not self._slop)
        self.exact = self._complete and not problem.anywhere  # its optimum is the problem's
        # The net supplies the candidates. All rows are to be covered if a pass is quick, or no net is fine enough.
        quick = problem.pass_time(len(free)) < 6e6 + 5e3 * len(free)
        self.is_whole = not problem.spare and (quick or problem.is_wide)
        part = self._part = problem if self.is_whole else self._net
        if problem.anywhere:
            candidates, chosen = _places(self._net, best, rng), self._net.n + fixed + np.arange(len(free))
        else:
            candidates, chosen = self._net.points, self._rows.searchsorted(indices)
        start = part.site(free, np.full(len(free), -1) if problem.anywhere else chosen)
        demands, reach = np.arange(part.n), max(start.square, reach)
        if not part.spare:  # rows that lie close together would add many pairs, and little else
            count = (20 if bounding or len(free) > 500 else 6) * len(best.centers) + 40
            demands = traverse_farthest(part.points, min(count, part.n), None, floor=reach / 200).picks
        self.descent = Descent(Pairs(part, candidates, demands, reach), start, chosen, rng)

    def siting(self) -> Siting:
        """The search's best centers, measured on all rows."""
        found, fixed = self.descent.best, len(self._whole.fixed)
        indices = np.where(found.indices < 0, -1, self._rows[found.indices])
        return self._whole.site(found.centers[fixed:], indices[fixed:])

    def _stand_ins(self, rows: Indices, work: float) -> tuple[Points, float, float]:
        """Candidates, a factor and a margin: if any centers reach within r, these cover the rows within f r + m."""
        whole, part = self._whole, self._part
        margin = self._slop * (whole.spare > 0)  # a row of the sketch carries the weight of others
        if whole.anywhere:  # a ball lies within one twice as wide about any row that it covers
            return part.points.subset(rows), 2.0, 2 * margin
        measured = min(len(rows), 250) if whole.is_flat else len(rows)
        if whole.n * measured * (2 + whole.pair_time) < 6 * work or not whole.triangular:
            return whole.points, 1.0, margin
        return self._net.points, 1.0, margin + self._slop

    @property
    def _speaks(self) -> bool:
        """Whether bounds carry over. Merged weights need the triangle inequality."""
        return self._complete or self._whole.triangular or not self._whole.spare

    def radius_bound(self, k: int, low: float, work: float) -> float:
        """A squared radius that no k centers beat, given that none beat `low`."""
        part, high = self._part, self.descent.best.square
        if part.anywhere and not part.spare:
            rows = traverse_farthest(part.points, min(30 * k + 100, 1500), None).picks
            return max(low, bounds.spread_bound(part, k, rows, low, high)) if k < 500 else low
        found = self._speaks and bounds.find_stakes(self.descent.pairs, k, max(low, high / 4), high, work)
        if not found:
            return low
        candidates, factor, margin = self._stand_ins(found[0], work)
        square = bounds.staked_bound(part, k, candidates, *found, factor**2 * high) / factor**2
        return max(low, max(0.0, square**0.5 - margin / factor) ** 2 if margin else square)

    def count_bound(self, square: float, work: float) -> int:
        """How many centers, besides the fixed, it takes at least to reach a radius. It needs that `reach`."""
        part, instance = self._part, self.descent.pairs.within(square)
        stakes, count = bounds.stake(instance, part.spare, work)
        if not (self._speaks and count):
            return 0
        used = stakes > 1e-3 * stakes.mean()
        candidates, factor, margin = self._stand_ins(instance.rows[used], work)
        wide = (factor * square**0.5 + margin) ** 2 if margin else factor**2 * square
        used &= part.beyond_fixed(part.points)[instance.rows] > (wide / factor**2 if margin else square)
        return bounds.staked_count(part, wide, candidates, instance.rows[used], stakes[used]) if used.any() else 0
