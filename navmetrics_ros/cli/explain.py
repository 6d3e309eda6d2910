"""`navmetrics explain`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from navmetrics_ros.cli.compare import radius_option, where_option
from navmetrics_ros.core.wording import count_of, listed, printable

if TYPE_CHECKING:
    from navmetrics_ros.core.arrays import Ints
    from navmetrics_ros.core.episode import Episode
    from navmetrics_ros.summary.episodes import Episodes

_LEAD_IN_S = 3.0


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("episode", required=False)
@where_option
@radius_option
def command(
    folder: str, episode: str | None, where: tuple[str, ...], success_radius: float | None
) -> None:
    """Tell what went wrong in one episode, or in all of them and where.

    EPISODE is an episode_id, a number as `navmetrics summary` shows it, or `last`.
    """
    from dataclasses import replace

    from navmetrics_ros.analysis.loading import read_folders
    from navmetrics_ros.core.causes import cause_of
    from navmetrics_ros.results.annotation_table import find_episode
    from navmetrics_ros.results.index import Index
    from navmetrics_ros.results.reading import results_folder
    from navmetrics_ros.summary.counting import all_restated

    loaded = read_folders([folder], () if episode else where)
    episodes = all_restated(loaded.episodes, success_radius)
    if episode:
        with closing(Index(results_folder(folder))) as index:
            name = find_episode(episode, index)
        row = episodes.values("episode_id").tolist().index(name)
        # An earlier release stored no causes, but its records still show some.
        found = replace(episodes[row], cause=cause_of(episodes[row]))
        lines = _story(folder, loaded.numbers[row], found)
    else:
        kept = ~episodes.mask("excluded")
        lines = _overview(folder, episodes.where(kept), loaded.numbers[kept])
    click.echo("\n".join(map(printable, lines)))


def _story(folder: str, number: int, episode: Episode) -> Iterator[str]:
    from navmetrics_ros.core.causes import first_fault
    from navmetrics_ros.summary.explanation import explanation

    yield f"Episode {number} ({episode.episode_id}), cause: {episode.cause or 'none'}"
    yield explanation(episode)
    if episode.excluded:
        yield f"Excluded: {episode.excluded}"
    if episode.events:
        yield ""
        yield f"{'time s':>7}  {'x, y':<16}{'event':<14}evidence"
        yield from (_event_line(each, episode) for each in episode.events)
    if episode.recording and episode.recording_offset_s is not None:
        fault = first_fault(episode)
        since_s = (_since_start_s(fault.get("time"), episode) if fault else None) or 0.0
        offset_s = episode.recording_offset_s + max(0.0, since_s - _LEAD_IN_S)
        yield ""
        yield f"It starts {episode.recording_offset_s:.1f} s into its recording. To see it:"
        yield f"  ros2 bag play {shlex.quote(episode.recording)} --start-offset {offset_s:.3f}"
        yield f"  navmetrics clip {shlex.quote(folder)} {number} --out episode_{number}.mcap"


def _event_line(event: Mapping[str, Any], episode: Episode) -> str:
    first_s, last_s = (_since_start_s(event.get(key), episode) for key in ("time", "until"))
    x, y, count = event.get("x"), event.get("y"), event.get("count") or 1
    place = "-" if x is None or y is None else f"{x:.2f}, {y:.2f}"
    repeats = [f"{count} times"] if count > 1 else []
    if first_s is not None and last_s is not None and last_s - first_s >= 1:
        repeats.append(f"until {last_s:.1f} s")
    remark = f" ({', '.join(repeats)})" if repeats else ""
    when = "-" if first_s is None else f"{first_s:.1f}"
    return f"{when:>7}  {place:<15} {event.get('kind')!s:<14}{event.get('evidence')}{remark}"


def _since_start_s(time_s: float | None, episode: Episode) -> float | None:
    return None if time_s is None or episode.start_time is None else time_s - episode.start_time


def _overview(folder: str, episodes: Episodes, numbers: Ints) -> Iterator[str]:
    from navmetrics_ros.core.causes import CAUSES, cause_of
    from navmetrics_ros.summary.episodes import rows_by
    from navmetrics_ros.summary.trouble import trouble_spots

    rows = rows_by(episodes.values(cause_of))
    rows.pop(None, None)
    troubled, has_failed = sum(map(len, rows.values())), episodes.numbers("success") == 0
    yield f"{folder}: something went wrong in {troubled} of {count_of(len(episodes), 'episode')}."
    if not troubled:
        return
    yield ""
    yield f"{'cause':<15}{'episodes':>9}{'failed':>7}  meaning"
    for cause, own in sorted(rows.items(), key=lambda each: -len(each[1])):
        failed, which = has_failed[own].sum(), listed(numbers[own].tolist(), limit=6)
        yield f"{cause:<15}{len(own):>9}{failed:>7}  {CAUSES[cause]}: {which}"
    if spots := trouble_spots(episodes, numbers.tolist()):
        yield ""
        yield "Where it clusters:"
    has_maps = len(episodes.tally("map_id")) > 1
    for spot in spots:
        causes = ", ".join(f"{count} {cause}" for cause, count in spot.causes.most_common())
        on_map = f" on map {spot.map_id}" if has_maps and spot.map_id else ""
        which = listed(spot.numbers, limit=6)
        yield f"  near ({spot.x:.1f}, {spot.y:.1f}){on_map}: {causes} (episodes {which})"
    yield ""
    yield f"For one episode's story: navmetrics explain {shlex.quote(folder)} NUMBER"
