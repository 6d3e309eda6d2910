"""Episodes and summaries for people to read: log lines and terminal tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.measures import (
    COLLISIONS,
    MAIN,
    NAV2_EFFICIENCY,
    NAV2_REACHED,
    SR,
    TABLE,
)
from navmetrics_ros.core.wording import count_of, printable
from navmetrics_ros.summary.counting import restated
from navmetrics_ros.summary.estimate_text import doubts_text
from navmetrics_ros.summary.remarks import about_sources

if TYPE_CHECKING:
    from rich.console import Console

_NAV2 = NAV2_REACHED, NAV2_EFFICIENCY
_HEADLINES = [each for main in MAIN for each in ((main, *_NAV2) if main is SR else (main,))]
_TITLES = {
    COLLISIONS: "Collisions per episode",
    NAV2_REACHED: f"  {NAV2_REACHED.name}",
    NAV2_EFFICIENCY: f"  {NAV2_EFFICIENCY.name}",
}
_VERDICTS = {True: "success", False: "failure", None: "unknown"}


def number(value: float | None, digits: int = 3) -> str:
    """A number, or a dash for one that could not be measured."""
    return "-" if value is None else f"{value:.{digits}f}"


def episode_line(episode: Episode) -> str:
    """One episode on one line."""
    episode = restated(episode)
    source = f" ({episode.shortest_path_source})" if episode.shortest_path_source else ""
    flags = f" [{' '.join(episode.flags)}]" if episode.flags else ""
    cause = f", cause {episode.cause}" if episode.cause and episode.success is False else ""
    return (
        f"{_VERDICTS[episode.success]} ({episode.end_reason}): NE {number(episode.ne_m)} m, "
        f"SPL {number(episode.spl)}, p {number(episode.path_length_m, 2)} m, "
        f"l {number(episode.shortest_path_m, 2)} m{source}, "
        f"collisions {number(episode.collisions, 0)}, {number(episode.duration_s, 1)} s"
        f"{cause}{flags}"
    )


def plain_console() -> Console:
    """A console that reads no markup in users' text, and cuts no column short in a pipe."""
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    return console


def print_episodes(
    console: Console, episodes: Sequence[Episode], *, numbers: Sequence[str] = ()
) -> None:
    """A table of episodes, by default numbered from 1 as `navmetrics annotate` counts them."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, padding=(0, 1), collapse_padding=True, show_edge=False)
    for name in ("#", "result", "ended", "NE m", "p m", "l m", "SPL", "hits", "time s"):
        table.add_column(
            name, justify="left" if name in ("result", "ended") else "right", no_wrap=True
        )
    texts = {
        "recording": [episode.source or "" for episode in episodes],
        "labels": [" ".join(f"{k}={v}" for k, v in each.labels.items()) for each in episodes],
    }
    texts = {name: column for name, column in texts.items() if any(column)}
    for name in (*texts, "flags"):
        table.add_column(name, overflow="fold")
    for row, episode in enumerate(map(restated, episodes)):
        remarks = [flag for flag in episode.flags if flag != Flag.no_contact_sensor.name]
        table.add_row(
            numbers[row] if numbers else str(row + 1),
            "excluded" if episode.excluded else _VERDICTS[episode.success],
            episode.end_reason,
            number(episode.ne_m),
            number(episode.path_length_m, 2),
            number(episode.shortest_path_m, 2),
            number(episode.spl),
            number(episode.collisions, 0),
            number(episode.duration_s, 1),
            *(Text(printable(column[row])) for column in texts.values()),
            Text(" ".join(remarks)),
        )
    console.print(table)
    console.print()


def print_summary(
    console: Console, summary: Mapping[str, Any], *, title: str, everything: bool = False
) -> None:
    """The means with their counts and intervals, then the notes and exclusions."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    radius = summary["success_radius"]
    count = count_of(summary["episodes"], "episode")
    console.print(f"{title}: {count}" + (f", success radius {radius:g} m" if radius else ""))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    table.add_column("metric", no_wrap=True)
    for name in ("mean", "95% interval", "n"):
        table.add_column(name, justify="right", no_wrap=True)
    if summary["doubts"]:
        table.add_column("in doubt", overflow="fold")
    for measure in dict.fromkeys((*_HEADLINES, *(TABLE if everything else ()))):
        key = measure.key
        if measure in _NAV2 and not summary["nav2_reached_n"]:
            continue
        doubts = [doubts_text(summary["doubts"].get(key, {}))] if summary["doubts"] else []
        table.add_row(_TITLES.get(measure, measure.title), *_cells(summary, key), *doubts)
    for name in summary["custom"]:
        if f"{name}_n" in summary["custom"]:
            table.add_row(Text(name), *_cells(summary["custom"], name))
    console.print(table)
    for sentence in about_sources(summary["ne_sources"]):
        console.print(sentence, soft_wrap=True)
    for note in summary["notes"]:
        console.print(f"Note: {note}", soft_wrap=True)
    for each in summary["excluded"]:
        console.print(f"Excluded {each['episode_id']}: {each['reason']}", soft_wrap=True)


def _cells(figures: Mapping[str, Any], key: str) -> tuple[str, str, str]:
    """The mean or its bounds, its interval, and the episodes in which it is known."""
    bounds = figures.get(f"{key}_bounds") if figures[key] is None else None
    return (
        " to ".join(map(number, bounds or [figures[key]])),
        " to ".join(map(number, figures[f"{key}_ci95"] or ())) or "-",
        str(figures[f"{key}_n"]),
    )
