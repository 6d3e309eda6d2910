"""The report as one HTML page, with nothing to fetch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from navmetrics_ros import __version__
from navmetrics_ros.analysis.formats import tables
from navmetrics_ros.analysis.ranking import Ranking
from navmetrics_ros.analysis.trend import Trend
from navmetrics_ros.core import wording
from navmetrics_ros.core.causes import CAUSES
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.measures import SR
from navmetrics_ros.core.settings import DEFAULTS, SPECS
from navmetrics_ros.report import style
from navmetrics_ros.report.charts import charts_of
from navmetrics_ros.report.content import MOST_RUNS, Report
from navmetrics_ros.report.drives import Drawing
from navmetrics_ros.report.outcomes import OUTCOMES, SUCCESS, UNKNOWN, outcome
from navmetrics_ros.report.page_data import data_url, page_data
from navmetrics_ros.results.reading import load_settings
from navmetrics_ros.summary.counting import flag_counts
from navmetrics_ros.summary.episodes import Episodes
from navmetrics_ros.summary.estimate_text import value_text

_ASSETS = Path(__file__).parent / "assets"
_WORST_ROUTES = 5


def render_page(drawing: Drawing) -> str:
    """The whole page."""
    listing, report = drawing.listing, drawing.listing.report
    templates = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.globals.update(
        style=style, wording=wording, outcome=outcome, measures=report.measures
    )
    return templates.get_template("page.html").render(
        report=report,
        listing=listing,
        version=__version__,
        total=len(listing.episodes),
        data=page_data(drawing),
        maps_left_out=drawing.grounds.left_out,
        charts=[
            (chart.name, chart.title, data_url(chart.render(["svg"])[0], "svg+xml"))
            for chart in charts_of(report)
        ],
        headline=_headline(report),
        outcomes=_tally([run.outcomes for run in report.runs], OUTCOMES),
        causes=_tally([filter(None, run.causes) for run in report.runs], CAUSES),
        runs_a_table=MOST_RUNS,
        flags=_flags(report),
        settings=_settings(report),
        **_answer(report),
    )


def _answer(report: Report) -> dict[str, object]:
    """The opening sentence, the cards' rows, and the tables below them."""
    if found := report.comparison:
        found = replace(found, disagreements=found.disagreements[:_WORST_ROUTES])
        return {
            "verdict": tables.verdict(found),
            "caption": f"{tables.caption(found)} A shaded gap is beyond noise.",
            "cards": tables.rows_of(found.overall, found.names, found.measures),
            "blocks": tables.blocks(found) if found.by else [],
            "side_tables": tables.side_tables(found),
        }
    if document := report.document:
        return {
            "verdict": document.verdict,
            "caption": "",
            "cards": [],
            "blocks": [],
            "side_tables": document.tables,
        }
    rows = [
        tables.row_of(run.name, len(run.episodes), run.figures, index, report.measures)
        for index, run in enumerate(report.runs)
    ]
    episodes = Episodes.joined(run.episodes for run in report.runs)
    successes = sum(run.outcomes.count(SUCCESS) for run in report.runs)
    unknown = sum(run.outcomes.count(UNKNOWN) for run in report.runs)
    unsure = f", and {unknown:,} more may have" if unknown else ""
    counted = wording.count_of(len(episodes), "episode")
    radii = wording.listed(sorted(episodes.tally("success_radius")))
    return {
        "verdict": f"{successes:,} of {counted} succeeded{unsure}.",
        "caption": f"Means over episodes with 95% intervals, at a success radius of {radii} m.",
        "cards": rows if len(rows) < 3 else [],
        "blocks": [] if len(rows) < 3 else [("", rows)],
        "side_tables": [],
    }


def _headline(report: Report) -> str:
    if isinstance(found := report.study, Trend):
        steps = list(dict.fromkeys(change.step for change in found.changes))
        return f"Figures changed at {wording.listed(steps)}." if steps else "No change stands out."
    if isinstance(found, Ranking):
        return (
            f"The winner is {found.winner}."
            if found.winner
            else f"{len(found.groups)} groups, and no winner."
        )
    if found:
        return f"{len(found.comparisons)} simulators against {report.runs[-1].name}."
    if len(report.runs) > 2:
        return f"{len(report.runs)} runs, side by side."
    rates = [f"{value_text(run.figures[SR.key])} in {run.name}" for run in report.runs]
    if report.comparison and any(report.comparison.overall.left_out):
        return f"On shared routes, SR is {wording.listed(rates)}."
    return f"The success rate is {wording.listed(rates)}."


def _tally(
    runs: Iterable[Iterable[str]], meanings: Mapping[str, str]
) -> list[tuple[str, str, list[int]]]:
    """Each name that occurs, the commonest first, with its meaning and its count in each run."""
    counts = list(map(Counter[str], runs))
    names = (name for name, _ in sum(counts, Counter[str]()).most_common())
    return [(name, meanings.get(name, ""), [count[name] for count in counts]) for name in names]


def _flags(report: Report) -> list[tuple[str, str, list[int]]]:
    flags = [flag_counts(run.episodes).elements() for run in report.runs]
    return _tally(flags, {flag.name: flag.value for flag in Flag})


def _settings(report: Report) -> list[tuple[str, str, list[str]]]:
    """The settings that define the metrics or are not at their default, with each run's values."""
    read = cache(load_settings)
    layers = [[layer for folder in run.folders for layer in read(folder)] for run in report.runs]
    rows = []
    for name in (*SPECS, "version"):
        values = [list(dict.fromkeys(_text(x[name]) for x in run if name in x)) for run in layers]
        used = {value for run in values for value in run}
        defines = name in SPECS and SPECS[name].defines_metrics
        if used and (defines or used != {_text(getattr(DEFAULTS, name, ""))}):
            rows.append((name, "", ["; ".join(run) for run in values]))
    return rows


def _text(value: object) -> str:
    if isinstance(value, Sequence) and not isinstance(value, str):
        return ", ".join(map(str, value))
    return wording.listed([value])
