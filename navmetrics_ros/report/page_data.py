"""What the page's scripts work on: a few codes for every episode, and the listed ones in full."""

from __future__ import annotations

import base64
import io
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from navmetrics_ros.analysis.selection import group_names, label_keys, label_of
from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.causes import CAUSES
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.measures import TABLE, Measure, custom_measure
from navmetrics_ros.core.wording import natural_order
from navmetrics_ros.maps.drawing import map_picture
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.report import style
from navmetrics_ros.report.drives import Drawing, Drive, Spot, seconds_into
from navmetrics_ros.report.listing import MOST_EPISODES, Listing, coded
from navmetrics_ros.report.outcomes import OUTCOMES
from navmetrics_ros.summary.estimator import is_known
from navmetrics_ros.summary.explanation import explanation
from navmetrics_ros.summary.routes import ROUTE_LABEL
from navmetrics_ros.summary.trouble import PLACELESS

_COLUMNS = (
    ("ne_m", "NE (m)", 3),
    ("spl", "SPL", 2),
    ("path_length_m", "p (m)", 2),
    ("shortest_path_m", "l (m)", 2),
    ("duration_s", "Time (s)", 1),
    ("collisions", "Collisions", 0),
)
_BELIEVED_PATHS = ("tf", "amcl_pose", "odom", "scan")
"""Values of `pose_source`. The laser corrects only the end."""
_HEIGHTS = tuple(
    Measure(f"{end}_height_m", f"{end.capitalize()} height", "signed", None, "", unit="m")
    for end in ("start", "goal", "final")
)


def data_url(content: bytes, kind: str) -> str:
    """A png or svg+xml image as an address that needs no network."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def page_data(drawing: Drawing) -> dict[str, Any]:
    """Plain values for JSON. Lines, trouble and timelines are in whole centimetres."""
    listing, report, columns = drawing.listing, drawing.listing.report, _columns(drawing)
    trouble = np.fromiter(chain.from_iterable((row, *at) for row, at in drawing.trouble()), float)
    (rows, under), points = trouble.reshape(-1, 4).T[:2].astype(int), trouble.reshape(-1, 4)[:, 2:]
    grounds = [
        (extent := drawing.extent_of(at, points[under == at]))
        and {"name": each.name, "extent": extent, "image": each.grid and _image(each.grid)}
        for at, each in enumerate(drawing.grounds.all)
    ]
    return {
        "runs": [
            {"name": run.name, **vars(style.run_style(at))} for at, run in enumerate(report.runs)
        ],
        "colours": {
            "ink": style.TEXT,
            "muted": style.MUTED,
            "rule": style.RULE,
            "reference": style.REFERENCE,
            "goal": style.GOAL,
            "belief": style.BELIEF,
        },
        "meanings": {
            "outcome": OUTCOMES,
            "cause": CAUSES,
            "flag": {flag.name: flag.value for flag in Flag},
        },
        "facets": list(_facets(listing)),
        "routes": listing.shown_routes,
        "grounds": grounds,
        "trouble": {
            "placeless": PLACELESS,
            "rows": rows.tolist(),
            "grounds": under.tolist(),
            "points": _centimetres(points),
        },
        "columns": [{"title": x[1], "digits": x[2], "inTable": x[3]} for x in columns],
        "episodes": [_episode(listing, drive, columns) for drive in drawing.drives],
    }


def _facets(listing: Listing) -> Iterator[dict[str, Any]]:
    """What can be filtered by: run, outcome, cause and route, then the labels."""
    report, episodes = listing.report, listing.episodes
    yield _facet("Run", [run.name for run in report.runs], listing.runs.tolist(), listing)
    yield _facet("Outcome", *coded(listing.outcomes), listing)
    yield _facet("Cause", *coded(cause or "none" for cause in listing.causes), listing)
    yield _facet("Route", report.route_names, listing.routes.tolist(), listing)
    labels = label_keys(episodes) - {ROUTE_LABEL}
    for key in dict.fromkeys([*report.by, *sorted(labels, key=natural_order)]):
        values: Iterable[str] = (
            (f"(no {key})" if x is None else x for x in episodes.values(label_of, key))
            if key in labels
            else group_names(episodes, [key])
        )
        yield _facet(key, *coded(values), listing) | {"inTable": key in report.by}


def _facet(name: str, values: Sequence[str], codes: list[int], listing: Listing) -> dict[str, Any]:
    """Of very many values, only those of listed episodes are named."""
    named: Iterable[int] = range(len(values))
    if len(values) > MOST_EPISODES:
        named = {codes[row] for row in listing.listed}
    return {"name": name, "values": {code: values[code] for code in named}, "codes": codes}


def _columns(drawing: Drawing) -> list[tuple[Any, str, int, bool]]:
    """Each number that an episode shows: its reader, title, decimals, and if the table has it."""
    episodes, chosen = [drive.episode for drive in drawing.drives], drawing.listing.report.measures
    columns = [
        (Measure(key, title, "amount", None, "").read, title, digits, True)
        for key, title, digits in _COLUMNS
    ]
    seen = {key for key, _, _ in _COLUMNS}
    custom = map(custom_measure, sorted({name for each in episodes for name in each.custom}))
    heights = _HEIGHTS if any(x.read(each) for x in _HEIGHTS for each in episodes) else ()
    for measure in (*chosen, *TABLE, *heights, *custom):
        is_new = measure.key not in seen and measure.kind != "rate" and not measure.over
        if is_new and any(measure.read(episode) is not None for episode in episodes):
            digits = 0 if measure.counted else 2
            columns.append((measure.read, measure.title, digits, measure in chosen))
        seen.add(measure.key)
    return columns


def _episode(listing: Listing, drive: Drive, columns: Sequence[Any]) -> dict[str, Any]:
    episode = drive.episode
    folder, number = listing.found_in[drive.row], int(listing.numbers[drive.row])
    if episode.cause != listing.causes[drive.row]:
        episode = replace(episode, cause=listing.causes[drive.row])
    values, timeline = [column[0](episode) for column in columns], drive.timeline
    return {
        "row": drive.row,
        "folder": listing.report.folder_names[folder],
        "number": number,
        "id": episode.episode_id,
        "sentence": explanation(episode),
        "nav2": episode.nav2_status,
        "values": [float(f"{value:.7g}") if is_known(value) else None for value in values],
        "flags": episode.flags,
        "note": episode.note,
        "radius": episode.success_radius,
        "recording": episode.recording or episode.source,
        "offset": episode.recording_offset_s,
        "started": episode.start_time,
        "commands": _commands(episode, folder, number),
        "lines": [(kind, ground, _centimetres(points)) for kind, ground, points in drive.lines],
        "marks": [(kind, *_spot(spot)) for kind, spot in drive.marks],
        "events": _events(drive),
        "timeline": timeline
        and {
            "first": timeline.first,
            "last": timeline.last,
            "end": max(timeline.last, episode.duration_s or 0.0),
            "isBelieved": episode.pose_source in _BELIEVED_PATHS,
            "speed": _centimetres(timeline.speeds_mps),
            "toGo": _centimetres(timeline.to_go_m),
            "height": _centimetres(timeline.heights_m),
        },
    }


def _events(drive: Drive) -> list[dict[str, Any]]:
    """An earlier release recorded only the collisions."""
    episode = drive.episode
    events = list(zip(episode.events, drive.event_spots, strict=True)) or [
        ({**hit, "kind": "collision", "evidence": hit.get("sensor")}, None)
        for hit in episode.collision_events
    ]
    return [
        {
            "time": seconds_into(episode, event),
            "kind": str(event.get("kind")),
            "evidence": str(event.get("evidence") or ""),
            "count": event.get("count") or 1,
            "until": seconds_into(episode, event, "until"),
            "spot": spot and _spot(spot),
        }
        for event, spot in events
    ]


def _commands(episode: Episode, folder: Path, number: int) -> list[str]:
    at = ["./" * str(folder).startswith("-") + str(folder), str(number)]
    commands = [["navmetrics", "explain", *at]]
    if episode.recording and episode.recording_offset_s is not None:
        commands.append(["navmetrics", "clip", *at, "--out", f"episode_{number}.mcap"])
        offset = f"{episode.recording_offset_s:.3f}"
        commands.append(["ros2", "bag", "play", episode.recording, "--start-offset", offset])
    return list(map(shlex.join, commands))


def _spot(spot: Spot) -> tuple[int, float, float]:
    return spot.ground, round(spot.x, 3), round(spot.y, 3)


def _centimetres(metres: Floats | None) -> list[int | None] | None:
    if metres is None:
        return None
    rounded = np.rint(metres.ravel() * 100)
    if np.isfinite(rounded).all():
        return list(rounded.astype(np.int64).tolist())
    return [int(value) if np.isfinite(value) else None for value in rounded]


def _image(grid: Grid) -> dict[str, object]:
    greys, step = map_picture(grid)
    file = io.BytesIO()
    Image.fromarray(greys[::-1].copy()).save(file, "png")
    height_m, width_m = (pixels * step * grid.cell_m for pixels in greys.shape)
    left, _, bottom, _ = grid.extent
    extent = left, left + width_m, bottom, bottom + height_m
    return {"extent": extent, "pixel": step * grid.cell_m, "href": data_url(file.getvalue(), "png")}
