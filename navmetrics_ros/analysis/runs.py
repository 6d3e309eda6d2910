"""Results folders as the two sides of a comparison."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from navmetrics_ros.analysis.selection import group_names, has_key, simulator_labels
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.summary.counting import counts
from navmetrics_ros.summary.episodes import Episodes


@dataclass(frozen=True)
class Sides:
    """The folders to compare, and what to call each side."""

    a: Sequence[str]
    b: Sequence[str]
    names: tuple[str, str]


def choose_sides(
    folders: Sequence[str],
    *,
    sim: Sequence[str] = (),
    real: Sequence[str] = (),
    names: tuple[str, str] | None = None,
) -> Sides | None:
    """Simulation and robot, or two plain folders. None for any other number of plain folders."""
    if sim or real:
        if folders:
            raise NavmetricsError(f"{folders[0]} is on neither side. Put it after --sim or --real.")
        if not (sim and real):
            raise NavmetricsError(f"One side is missing. Add --{'real' if sim else 'sim'} DIR.")
        sides = Sides(sim, real, names or ("sim", "real"))
    elif len(folders) == 2:
        first, second = folder_names(folders)
        sides = Sides(folders[:1], folders[1:], names or (first, second))
    else:
        return None
    if sides.names[0] == sides.names[1] and not names:
        sides = Sides(sides.a, sides.b, ("A", "B"))
    return sides


def kind_of_study(
    a: Episodes, b: Episodes, by: Sequence[str], *, are_plain: bool
) -> Literal["ranking", "simulators", "comparison"]:
    """What two sides ask for. Plain folders that hold different groups ask to rank those."""
    if not are_plain:
        return "simulators" if simulator_labels(a, b, by) else "comparison"
    is_grouped = by and all(has_key(run, label) for run in (a, b) for label in by)
    are_apart = is_grouped and set(group_names(a, by)).isdisjoint(group_names(b, by))
    return "ranking" if are_apart else "comparison"


def counted(episodes: Sequence[Episode], name: str) -> Episodes:
    """The restated episodes that go into the means. There must be some."""
    episodes = Episodes.of(episodes)
    if kept := episodes.where(episodes.mask(counts)):
        return kept
    if not episodes.mask("excluded").all():
        raise NavmetricsError(
            f"No episode of {name} counts: those that are not excluded began inside the success "
            "radius and drove nowhere. Score a run with goals farther away."
        )
    if episodes:
        raise NavmetricsError(
            f"Every episode of {name} is excluded. Lift an exclusion with `navmetrics annotate`."
        )
    raise NavmetricsError(f"There are no episodes in {name}. Score a run into it first.")


def folder_names(folders: Sequence[str | Path]) -> list[str]:
    """A short name for each folder: as many of its last parts as tell it from the others."""
    paths = [Path(os.path.abspath(folder)) for folder in folders]  # noqa: PTH100 (keeps links)
    parts = [(path.parent if path.is_file() else path).parts for path in paths]
    for depth in range(1, max(map(len, parts)) + 1):
        names = [str(Path(*each[-depth:])) for each in parts]
        if len(set(names)) == len(set(parts)):
            break
    return names
