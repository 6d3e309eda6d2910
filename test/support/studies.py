"""Simulated studies with a known truth, for tests and benchmarks.

An episode's difficulty is a standard normal made of three parts: one that its route has in every
run, one that its route has in this run alone, and luck. It succeeds when that lies below the
quantile of the run's SR. So repeats of a route are correlated, and so are the two sides.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import ndtr, ndtri

from navmetrics_ros import Episode, Geodesic, Paths, load_map
from navmetrics_ros.core.episode import episode_id
from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.core.settings import DEFAULTS
from navmetrics_ros.results.folder import ResultsFolder
from navmetrics_ros.scoring.scorer import Scored
from support.data import OFFICE

AWKWARD = ("<script>", "=1+1", "50%_a&b", "naïve", "[red]", "a|b")
_TIMEOUTS = 0.2
"""The share of the failures."""


@dataclass(frozen=True)
class Correlation:
    """The shares of the difficulty's variance. Their sum is the correlation between repeats."""

    route: float = 0.3
    route_in_run: float = 0.1


@dataclass(frozen=True)
class Robot:
    """A success ends 2 to 18 cm off, with l / p from 0.75 to 1. A failure ends 1.7 m off on
    average, with a long tail. Collisions are Poisson, and commoner in a difficult episode.
    The duration goes with the route's length (0.5 to 1.5 of the mean), with p and with luck."""

    sr: float = 0.9
    collisions: float = 0.3
    duration_s: float = 30.0

    def truth(self):
        """The expected value of each measure."""
        return {
            "ne_m": 0.1 * self.sr + 1.7 * (1 - self.sr),
            "sr": self.sr,
            "spl": 0.875 * self.sr,
            "ir": (1 - _TIMEOUTS) * (1 - self.sr),
            "collisions": self.collisions,
            "duration_s": self.duration_s,
            "duration_reached_s": self.duration_s,
        }


def simulate(rng, robots, *, routes=30, trials=3, correlation=Correlation(), missing=0.0):
    """One list of episodes for each robot, all on the same routes."""
    runs = draw(rng, robots, studies=1, routes=routes, trials=trials, correlation=correlation)
    return [
        episodes_of(run, 0, rng.bytes(4).hex(), rng.random(run["sr"].shape[1:]) >= missing)
        for run in runs
    ]


def draw(rng, robots, *, studies, routes=30, trials=3, correlation=Correlation()):
    """Many studies at once. For each robot, each measure's values by study, route and trial.

    `trials` is one number, or one for each robot.
    """
    hardness = rng.normal(size=(studies, routes, 1))
    lengths = rng.uniform(0.5, 1.5, hardness.shape)
    return [
        _values(rng, robot, hardness, lengths, count, correlation)
        for robot, count in zip(robots, np.broadcast_to(trials, len(robots)), strict=True)
    ]


def _values(rng, robot, hardness, lengths, trials, correlation):
    shape = *hardness.shape[:-1], trials
    shared, own = correlation.route, correlation.route_in_run
    of_route = math.sqrt(shared) * hardness + math.sqrt(own) * rng.normal(size=hardness.shape)
    luck = math.sqrt(1 - shared - own)
    difficulty = of_route + luck * rng.normal(size=shape)
    success = difficulty < ndtri(robot.sr)
    ne_m = np.where(success, rng.uniform(0.02, 0.18, shape), 0.2 + rng.exponential(1.5, shape))
    efficiency = 1 - 0.25 * ndtr(_correlated(rng, shape, shared + own))
    collisions = rng.poisson(robot.collisions * np.exp(0.5 * difficulty - 0.125))
    timed_out = ~success & (rng.random(shape) < _TIMEOUTS)
    slowness = np.exp(0.2 * rng.normal(size=shape) - 0.02) / (efficiency * 4 * math.log(4 / 3))
    duration_s = robot.duration_s * lengths * slowness
    return {
        "duration_s": duration_s,
        "duration_reached_s": np.where(success, duration_s, np.nan),
        "ne_m": ne_m,
        "sr": success.astype(float),
        "spl": success * efficiency,
        "ir": (~success & ~timed_out).astype(float),
        "collisions": collisions.astype(float),
        "efficiency": efficiency,
        "timed_out": timed_out,
    }


def episodes_of(run, study, name, kept=None):
    """One study's values as episodes: all, or those that `kept` has true by route and trial."""
    values = {key: each[study] for key, each in run.items()}
    kept = np.ones(values["sr"].shape, dtype=bool) if kept is None else kept
    return [
        rescore(
            Episode(
                f"ep{name}{at[0]:04x}{at[1]:02x}",
                labels={"route": f"r{at[0]:02d}", "trial": str(at[1] + 1)},
                end_reason=_ending(values["sr"][at], values["timed_out"][at]),
                timed_out=bool(values["timed_out"][at]),
                duration_s=float(values["duration_s"][at]),
                ne_m=float(values["ne_m"][at]),
                path_length_m=8.0 / float(values["efficiency"][at]),
                shortest_path_m=8.0,
                geodesic_m=8.0,
                shortest_path_source="geodesic",
                pose_source="tf",
                collisions=int(values["collisions"][at]),
            )
        )
        for at in map(tuple, np.argwhere(kept).tolist())
    ]


def _correlated(rng, shape, share):
    of_route = rng.normal(size=(*shape[:-1], 1))
    return math.sqrt(share) * of_route + math.sqrt(1 - share) * rng.normal(size=shape)


def _ending(success, timed_out):
    return "succeeded" if success else "timeout" if timed_out else "aborted"


def on_route(route, **fields):
    """A success with NE 0.1 m and SPL 0.8, unless the fields say otherwise."""
    usual = {
        "labels": {"route": str(route)},
        "end_reason": "succeeded",
        "duration_s": 30.0,
        "ne_m": 0.1,
        "path_length_m": 10.0,
        "shortest_path_m": 8.0,
        "geodesic_m": 8.0,
        "shortest_path_source": "geodesic",
        "pose_source": "tf",
        "collisions": 0,
    }
    return rescore(Episode(episode_id(f"{route}{fields}"), **usual | fields))


def labelled(episodes, **labels):
    return [replace(each, labels={**each.labels, **labels}) for each in episodes]


def write_folder(folder, episodes):
    """A results folder of `Scored` episodes, or of plain ones, which get no paths and no map."""
    nothing = Paths(np.empty((0, 3)), np.empty((0, 2)), np.empty((0, 2)))
    scored = [e if isinstance(e, Scored) else Scored(e, nothing, None) for e in episodes]
    ResultsFolder(folder).add(scored, DEFAULTS)
    return folder


def write_office_study(root, *, planners=("navfn", "smac", "theta"), routes=30, trials=3, seed=0):
    """Folders root/sim/N and root/real/N, one a planner, with drives on the office map.

    There are planners x routes x trials x 2 episodes. A tenth of the robot's trials are missing,
    and the simulation has as many extra, so the cells are uneven.
    """
    rng, grid = np.random.default_rng(seed), load_map(OFFICE)
    courses = _courses(rng, grid, routes)
    robots = [
        Robot(sr=0.95 - 0.07 * rank - fall, collisions=0.1 + 2 * fall)
        for rank in range(len(planners))
        for fall in (0.0, 0.15)
    ]
    runs = iter(simulate(rng, robots, routes=routes, trials=trials + 1))
    folders = {"sim": [], "real": []}
    for number, planner in enumerate(planners):
        for side, sign in (("sim", 1), ("real", -1)):
            counts = trials + sign * (rng.permutation(routes) < routes * trials // 10)
            drives = [
                _drive(rng, each, courses[route], grid, wander_m=0.05 - 0.02 * sign)
                for each in labelled(next(runs), planner=planner)
                if int(each.labels["trial"]) <= counts[route := int(each.labels["route"][1:])]
            ]
            folders[side].append(write_folder(Path(root, side, str(number)), drives))
    return folders["sim"], folders["real"]


def _courses(rng, grid, count):
    """Shortest paths of over 4 m."""
    geodesic, free = Geodesic(grid, robot_radius=0.3), np.argwhere(grid.cells == 0)[:, ::-1]
    courses = []
    while len(courses) < count:
        start, goal = map(tuple, grid.to_metres(rng.choice(free, 2)).tolist())
        route = geodesic.route(start, goal)
        if route and route.length_m > 4 and not route.endpoint_moved:
            courses.append(np.array(route.points))
    return courses


def _drive(rng, episode, course, grid, *, wander_m):
    """The episode with a track that weaves along the course, a point every 2 cm, and stops NE
    short of the goal."""
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(course, axis=0).T))])
    steps = np.arange(0, max(along[-1] - episode.ne_m, 0.5), 0.02)
    track = np.column_stack([np.interp(steps, along, axis) for axis in course.T])
    weave = sum(np.sin(steps[:, None] * k + rng.uniform(0, 7, 2)) for k in (0.7, 1.9, 3.1))
    track += wander_m * weave * np.sin(np.pi * steps / steps[-1])[:, None]
    hits = [
        {"time": 1.0, "x": x, "y": y, "sensor": "bumper"}
        for x, y in rng.choice(track, episode.collisions).tolist()
    ]
    length_m = float(along[-1])
    episode = rescore(
        episode,
        start=(*course[0].tolist(), 0.0),
        goal=(*course[-1].tolist(), 0.0),
        final=(*track[-1].tolist(), 0.0),
        duration_s=float(steps[-1]) / 0.3,
        path_length_m=float(steps[-1]) * episode.path_length_m / episode.shortest_path_m,
        shortest_path_m=length_m,
        geodesic_m=length_m,
        collision_events=tuple(hits),
        map_id=grid.id,
    )
    return Scored(episode, Paths(np.column_stack([steps / 0.3, track]), course, course), grid)
