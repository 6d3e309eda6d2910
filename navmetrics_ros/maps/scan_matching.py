"""Where one laser scan puts a robot on the map, if it can tell. docs/laser.md has the method."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from navmetrics_ros.core.arrays import Floats, Mask
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.maps.scan_fitting import Beams, Lattice, closeness, refine, search
from navmetrics_ros.maps.walls import Walls

_SIGHT_M = 15.0
_PIECE_M = 0.1
"""Beams that end this close together are one piece of evidence."""
_FEWEST_PIECES, _MOST_PIECES = 20, 240
_FIRST = Lattice(reach_m=4.0, turn_rad=0.5, step_m=0.125, peaks=8)
_WIDER = Lattice(reach_m=7.0, turn_rad=math.pi, step_m=0.2, peaks=16)
_SCALES_M = (0.2, 0.12, 0.08, 0.05, 0.05)
_LAST_SCALES_M = (0.1,) * 8 + (0.06,) * 6
_ON_WALL_M = 0.06
_ELSEWHERE_M, _ELSEWHERE_RAD = 0.15, 0.1
_FEWEST_STRAYS, _LEAST_LEAD = 8, 3.0
_CONFIRMS_M, _CONFIRMS_RAD = 0.5, 0.25
_NEAR_M = 1.5
_OBJECT_M = 0.5


@dataclass(frozen=True)
class Match:
    """What a scan says of a believed pose."""

    verdict: Literal["pinned", "undecided", "contradicted"]
    pose: tuple[float, float, float] | None = None
    """x, y and yaw on the map, if pinned."""
    fit: float = 0.0
    """The share of the scan that lies on walls, at the pose that fits best."""


def match_scan(
    grid: Grid,
    belief: tuple[float, float, float],
    ends: ArrayLike,
    lasers: ArrayLike = (0.0, 0.0),
) -> Match:
    """Match a scan to the map around the pose that the robot believes in.

    `ends` has an x, y row for each beam, in the robot's frame and in the order swept; rows that
    are not finite are ignored. `lasers` is where the beams began: one row, or one for each.
    """
    pieces = _pieces(_beams(ends, lasers))
    if len(pieces.ends) < _FEWEST_PIECES:
        return Match("undecided")
    judge = _Judge(grid, pieces, np.array([*belief, 0.0]))
    if not len(judge.walls):
        return Match("undecided")
    judge.search(_FIRST)
    if not judge.is_plain():
        judge.search(_WIDER)
    best = judge.best()
    is_pinned = judge.fits(best) and judge.is_alone(best)
    if is_pinned and not judge.is_near(best):
        # Its likeness may lie just beyond the search.
        again = _Judge(grid, pieces, best.pose)
        again.search(_WIDER)
        is_pinned = not _is_elsewhere(again.best().pose, best.pose) and again.is_alone(again.best())
    if not is_pinned:
        return Match("contradicted" if judge.contradicts(best) else "undecided", None, best.fit)
    x, y, yaw, _ = best.pose.tolist()
    return Match("pinned", (x, y, math.remainder(yaw, math.tau)), best.fit)


@dataclass(frozen=True, eq=False)
class _Candidate:
    pose: Floats
    on_wall: Floats
    crossed: Mask

    @property
    def evidence(self) -> Floats:
        """A piece counts for a pose if it lies on a wall, and against if it lies behind one.

        One that falls short says nothing: anything may be standing there.
        """
        return self.on_wall - self.crossed

    @property
    def fit(self) -> float:
        return float(np.mean((self.on_wall > 0.25) & ~self.crossed))

    @property
    def stray(self) -> float:
        """The share that passes a wall and ends on none. Through glass, the map goes on."""
        return float(np.mean((self.on_wall <= 0.25) & self.crossed))


class _Judge:
    """Weighs the poses that might explain a scan against each other."""

    def __init__(self, grid: Grid, pieces: Beams, belief: Floats) -> None:
        reach_m = float(np.abs(pieces.ends).max()) + _WIDER.reach_m + 1.0
        self.walls = Walls(grid, complex(*belief[:2]), reach_m)
        self._pieces, self._belief = pieces, belief
        self._scale_m = max(_ON_WALL_M, grid.cell_m)
        self._same_object = np.abs(pieces.ends[:, None] - pieces.ends) < _OBJECT_M
        self._candidates: list[_Candidate] = []

    def search(self, lattice: Lattice) -> None:
        """Add the best fits on a lattice around the belief, and the one nearest to the belief."""
        poses = search(self.walls, self._pieces, self._belief, lattice)
        few = self._pieces.at_most(_MOST_PIECES // 2)
        poses = refine(self.walls, few, np.vstack((self._belief, poses)), _SCALES_M)[0]
        fits = closeness(self.walls, few, poses, self._scale_m).sum(axis=1)
        leading = np.argsort(-fits, kind="stable")[:3]
        leading = leading[fits[leading] >= 0.85 * fits.max()]
        poses[leading] = refine(self.walls, self._pieces, poses[leading], _LAST_SCALES_M)[0]
        # The rest have not settled, and those beside a leader would settle where it did.
        distinct = [
            pose
            for row, pose in enumerate(poses)
            if row == 0 or fits[row] >= 0.5 * fits.max()
            if row in leading or all(_is_elsewhere(pose, other) for other in poses[leading])
        ]
        fresh: list[Floats] = []
        for pose in distinct:
            known = (*fresh, *(each.pose for each in self._candidates))
            if all(np.abs(pose - other).max() > 0.02 for other in known):
                fresh.append(pose)
        if fresh:
            self._candidates += self._weigh(np.array(fresh))

    def best(self) -> _Candidate:
        """The best fit. A pose that confirms the belief wins a tie with its mirror image."""
        best = max(self._candidates, key=lambda each: each.evidence.sum())
        ahead = [each for each in self._candidates if not self._is_turned(each)]
        first = max(ahead, key=lambda each: each.evidence.sum(), default=best)
        return first if self._confirms(first) and not self._beats(best, first) else best

    def is_plain(self) -> bool:
        """Whether a pose near the belief fits so well that no wider search is needed."""
        best = self.best()
        return self._confirms(best) and best.fit >= 0.8 and best.stray <= 0.02

    def fits(self, best: _Candidate) -> bool:
        """Far from the belief there are more places to fit by chance, so more is asked."""
        least, most = (0.5, 0.1) if self.is_near(best) else (0.8, 0.03)
        return best.fit >= least and best.stray <= most

    def is_alone(self, best: _Candidate) -> bool:
        """Whether it beats every other place, and the best that a step to any side can do."""
        rivals = [each for each in self._candidates if _is_elsewhere(each.pose, best.pose)]
        return all(self._rules_out(best, each) for each in rivals) and all(
            self._beats(best, each) for each in self._beside(best)
        )

    def contradicts(self, best: _Candidate) -> bool:
        """Whether the believed place is ruled out, by a better one or by the walls themselves."""
        held = np.diag([1.0, 1.0, 0.0, 0.0])
        turned = refine(self.walls, self._pieces, self._belief[None], _SCALES_M, held=held)[0]
        there = self._weigh(turned) + [
            each
            for each in self._candidates
            if _apart_m(each.pose, self._belief) < _ELSEWHERE_M and not self._is_turned(each)
        ]
        return all(
            (self.fits(best) and self._beats(best, each))
            or each.stray > max(each.fit, _FEWEST_STRAYS / len(each.crossed))
            for each in there
        )

    def _beside(self, best: _Candidate) -> list[_Candidate]:
        """The best fits a step away, each way along the weakest and firmest axes and in yaw."""
        information = refine(self.walls, self._pieces, best.pose[None], (self._scale_m,))[1][0]
        spread = np.linalg.inv(information[:3, :3])
        axes = np.zeros((3, 4))
        axes[:2, :2], axes[2, 2] = np.linalg.eigh(spread[:2, :2])[1].T, 1.0
        steps = np.zeros((3, 4))
        steps[:, :3] = axes[:, :3] @ spread
        sizes = np.array([3.0 * self._scale_m, 3.0 * self._scale_m, _ELSEWHERE_RAD])
        steps *= (sizes / (steps * axes).sum(axis=1))[:, None]
        axes, poses = np.vstack((axes, axes)), best.pose + np.vstack((steps, -steps))
        held = axes[:, :, None] * axes[:, None, :] + np.diag([0.0, 0.0, 0.0, 1.0])
        few = self._pieces.at_most(_MOST_PIECES // 2)
        poses = refine(self.walls, few, poses, _SCALES_M[-3:], held=held)[0]
        # So small a step changes which beams cross a wall only by chance.
        on_wall = closeness(self.walls, self._pieces, poses, self._scale_m)
        return [_Candidate(*each, best.crossed) for each in zip(poses, on_wall, strict=True)]

    def _rules_out(self, best: _Candidate, rival: _Candidate) -> bool:
        """The nearer a pose is to the belief, the less it needs against its mirror images."""
        if self._is_turned(rival) and self.is_near(best):
            lead = (best.evidence - rival.evidence).sum()
            if self._confirms(best) or lead >= _LEAST_LEAD:
                return True
        return self._beats(best, rival)

    def _beats(self, one: _Candidate, other: _Candidate) -> bool:
        """A sign test on the pieces, less the one object that speaks most for the first pose.

        That object may be a person who stands where the map has a pillar, or a chair that moved.
        """
        gains = one.evidence - other.evidence
        gains[np.abs(gains) < 0.5] = 0.0  # Noise and the roughness of a map.
        gains = gains[~self._same_object[(self._same_object @ gains).argmax()]]
        won, lost = gains[gains > 0].sum(), -gains[gains < 0].sum()
        return bool(
            won - lost >= max(_LEAST_LEAD, 2.0 * math.sqrt((gains**2).sum())) and won >= 2 * lost
        )

    def _weigh(self, poses: Floats) -> list[_Candidate]:
        on_wall = closeness(self.walls, self._pieces, poses, self._scale_m)
        crossed = [
            self.walls.crossed(lasers, ends, short_m=4 * self._scale_m)
            for lasers, ends in zip(*self._pieces.placed(poses), strict=True)
        ]
        return [_Candidate(*each) for each in zip(poses, on_wall, crossed, strict=True)]

    def _confirms(self, candidate: _Candidate) -> bool:
        """Whether it is so near to the belief that a likeness would hardly lie there by chance."""
        return (
            _apart_m(candidate.pose, self._belief) <= _CONFIRMS_M
            and _turn_rad(candidate.pose, self._belief) <= _CONFIRMS_RAD
        )

    def _is_turned(self, candidate: _Candidate) -> bool:
        return _turn_rad(candidate.pose, self._belief) > 1.5 * _FIRST.turn_rad

    def is_near(self, candidate: _Candidate) -> bool:
        """Whether it is as near to the belief as an ordinary error of localisation."""
        return _apart_m(candidate.pose, self._belief) <= _NEAR_M and not self._is_turned(candidate)


def _beams(ends: ArrayLike, lasers: ArrayLike) -> Beams:
    rows = np.hstack(np.broadcast_arrays(np.reshape(lasers, (-1, 2)), np.reshape(ends, (-1, 2))))
    starts, stops = rows[np.isfinite(rows).all(axis=1)].astype(float).view(complex).T
    ranges_m = np.abs(stops - starts)
    usable = (ranges_m > 0) & (ranges_m <= _SIGHT_M)
    return Beams(starts[usable], stops[usable])


def _pieces(beams: Beams) -> Beams:
    """One beam for each stretch of surface, so that what stands close does not outvote the room."""
    if not len(beams.ends):
        return beams
    ends, firsts = beams.ends.tolist(), [0]
    for row, end in enumerate(ends):
        if abs(end - ends[firsts[-1]]) >= _PIECE_M:
            firsts.append(row)
    means = np.add.reduceat(beams.ends, firsts) / np.diff([*firsts, len(ends)])
    return Beams(beams.lasers[firsts], means).at_most(_MOST_PIECES)


def _is_elsewhere(pose: Floats, other: Floats) -> bool:
    return _apart_m(pose, other) > _ELSEWHERE_M or _turn_rad(pose, other) > _ELSEWHERE_RAD


def _apart_m(pose: Floats, other: Floats) -> float:
    return math.dist(pose[:2], other[:2])


def _turn_rad(pose: Floats, other: Floats) -> float:
    return abs(math.remainder(pose[2] - other[2], math.tau))
