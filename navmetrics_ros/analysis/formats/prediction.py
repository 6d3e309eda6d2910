"""What a prediction says, in any format."""

from __future__ import annotations

from collections.abc import Sequence

from navmetrics_ros.analysis.formats.data import FIGURE_COLUMNS, figure_values, plain
from navmetrics_ros.analysis.formats.tables import Cell, Document, Table, cell_of
from navmetrics_ros.analysis.prediction import Prediction
from navmetrics_ros.core.wording import count_of
from navmetrics_ros.summary.estimate_text import interval_text, value_text

_HELPS = 1.1
_WITHIN = 0.1
"""For a share. For anything else, this part of its mean."""


def prediction_document(found: Prediction, within: float | None = None) -> Document:
    """`within` is how far the lead measure's interval should reach on either side."""
    sides = {"sim": found.sim, "real alone": found.real, "predicted": found.predicted}
    shown: list[tuple[str | Cell, ...]] = [
        (
            m.title,
            *(cell_of(figures[m.key]) for figures in sides.values()),
            f"{found.worth[m.key]:.0f}" if found[m.key].n == found.episodes[1] else "",
        )
        for m in found.measures
    ]
    caption = (
        f"Means with 95% intervals, at a success radius of {found.success_radius:g} m. The "
        f"prediction is the robot's mean over all {count_of(found.routes[0], 'simulated route')}, "
        f"from {count_of(found.episodes[1], 'real trial')} on {found.routes[1]:,} of them. Its "
        "worth is the number of real trials that alone give as narrow an interval."
    )
    rows: list[Sequence[object]] = [("side", "metric", *FIGURE_COLUMNS, "worth")]
    for side, figures in sides.items():
        for key in (measure.key for measure in found.measures):
            worth = found.worth[key] if side == "predicted" else None
            rows.append((side, key, *figure_values(figures[key]), worth))
    lead = found.lead
    within = within or _WITHIN * (1 if lead.share else abs(found[lead.key].mean or 1.0))
    more = found.more_trials(lead.key, within)
    return Document(
        _verdict(found, within, more),
        (Table("", ("", *sides, "worth"), shown, caption),),
        found.notes,
        plain(found) | {"within": within, "more_trials": more},
        rows,
    )


def _verdict(found: Prediction, within: float, more: int | None) -> str:
    lead, trials = found.lead, found.episodes[1]
    figure, worth = found[lead.key], found.worth[lead.key]
    if not figure.n or not figure.interval:
        return f"{lead.name} is known in too few real trials to predict it."
    answer = f"{lead.title} on the robot is {value_text(figure)} {interval_text(figure)}."
    if worth >= _HELPS * trials:
        answer += f" With simulation, the {trials:,} real trials are worth {worth:,.0f}."
    else:
        answer += " The simulation does not help: the real trials alone say as much."
    target = f"{within:.2g} on either side"
    if more is None:
        return f"{answer} Unknown values alone leave more than {target}."
    if not more:
        return f"{answer} That is within {target}."
    room = "" if more <= found.routes[0] - found.routes[1] else " Simulate more routes for them."
    return f"{answer} Narrowing it to {target} takes about {more:,} more, on new routes.{room}"
