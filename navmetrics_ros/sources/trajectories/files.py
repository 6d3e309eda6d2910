"""Trajectory files: TUM, tables with named columns, and VLN-CE's predictions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.wording import natural_order
from navmetrics_ros.scoring.runs import Run, checked_points, checked_times
from navmetrics_ros.sources.trajectories.tables import Table, parse_table, plain_id
from navmetrics_ros.sources.trajectories.text import (
    laid_out_as,
    naming,
    read_json,
    read_text,
    suffix_of,
)

JSON_SUFFIXES = (".json", ".jsonl")
SUFFIXES = (".tum", ".txt", ".csv", ".tsv", *JSON_SUFFIXES)
INSTRUCTION = "instruction"
"""The label of a run that is named after its instruction, not its episode, as in RxR."""

_TUM = ("time", "x", "y", "z", "qx", "qy", "qz", "qw")


def is_trajectory_file(path: Path) -> bool:
    """By its name."""
    return suffix_of(path) in SUFFIXES and not path.is_dir()


def trajectory_files_in(folder: Path) -> list[Path]:
    """Those at any depth that are neither hidden nor part of a results folder, in natural order."""
    results = {each.parent for each in folder.rglob("episodes.jsonl")}
    found = (
        each
        for each in folder.rglob("*")
        if is_trajectory_file(each)
        and results.isdisjoint(each.parents)
        and not any(part.startswith(".") for part in each.relative_to(folder).parts)
    )
    return sorted(found, key=lambda each: natural_order(str(each)))


def read_runs(path: Path) -> list[Run]:
    """Every episode of a file. One that the file does not name has no name."""
    with naming(path):
        if suffix_of(path) in JSON_SUFFIXES:
            with laid_out_as("VLN-CE's predictions, with the steps of each episode id"):
                runs = list(_from_json(read_json(path)))
        else:
            text = read_text(path)
            runs = list(_from_table(parse_table(text) or _tum_table(text)))
        if not runs:
            raise NavmetricsError("It holds no trajectory.")
    return runs


def _tum_table(text: str) -> Table:
    lines, rows = [], []
    for line, content in enumerate(text.split("\n"), 1):
        if cells := content.partition("#")[0].split():
            if len(cells) != len(_TUM):
                raise NavmetricsError(
                    f"No header names the columns x and y, and line {line} is not TUM's eight "
                    "numbers: timestamp tx ty tz qx qy qz qw."
                )
            lines.append(line)
            rows.append(cells)
    return Table(dict(zip(_TUM, map(list, zip(*rows, strict=True)), strict=False)), lines)


def _from_table(table: Table) -> Iterator[Run]:
    if not table.lines:
        return
    if table.has_goals and "x" not in table.cells:
        raise NavmetricsError("It has goals but no columns x and y. Give goals with --episodes.")
    positions, goals = table.points(), table.points("goal_") if table.has_goals else None
    steps, times_s = (table.numbers(n) if n in table.cells else None for n in ("step", "time"))
    groups = list(table.groups("scene", "episode", "trial"))
    if len(groups) == len(positions) > 1:
        raise NavmetricsError(
            "Each row has an episode id of its own. Give an episode's rows one id."
        )
    for labels, rows in groups:
        name = labels.pop("episode", "")
        with naming(f"Episode {name}" if name else "Its trajectory"):
            if steps is not None:
                rows.sort(key=steps.__getitem__)
                if len(twice := np.flatnonzero(np.diff(steps[rows]) == 0)):
                    raise NavmetricsError(
                        f"Line {table.lines[rows[twice[0] + 1]]} repeats a step. Tell episodes "
                        "apart with a column `episode`, and repeats of one with `trial`."
                    )
            elif times_s is None and rows[-1] - rows[0] >= len(rows):
                raise NavmetricsError(
                    "Its rows lie apart. Add a column `step`, or `trial` for repeats."
                )
            yield Run(
                checked_points(positions[rows], "the positions"),
                goals=None if goals is None else checked_points(goals[rows[-1]], "the goal"),
                shortest_path_m=table.least_length_m(rows[:1]),
                times_s=None if times_s is None else checked_times(times_s[rows], len(rows)),
                stopped=table.switch("stop", rows[-1]) if "stop" in table.cells else None,
                name=name,
                labels=labels,
            )


def _from_json(document: Any) -> Iterator[Run]:
    if isinstance(document, dict):
        if "episodes" in document:
            raise NavmetricsError("It holds episodes, not trajectories. Give it with --episodes.")
        for name, steps in document.items():
            yield _json_run(name, steps["locations"] if isinstance(steps, dict) else steps)
        return
    for line in document:
        if "instruction_id" in line:
            run = _json_run(line["instruction_id"], line["path"])
            yield replace(run, labels={INSTRUCTION: run.name})
        else:
            yield _json_run(line["episode_id"], line["positions"], line.get("stop"))


def _json_run(name: object, steps: list[Any], stop: object = None) -> Run:
    if steps and isinstance(steps[-1], dict):
        steps, stop = [step["position"] for step in steps], steps[-1].get("stop")
    with naming(f"Episode {name}"):
        if stop not in (None, True, False):
            raise NavmetricsError(f"Its stop is {stop!r:.40}. Give true or false.")
        positions = checked_points(steps, "the positions")
    return Run(positions, stopped=None if stop is None else bool(stop), name=plain_id(name), up="y")
