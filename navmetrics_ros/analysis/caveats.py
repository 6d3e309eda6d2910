"""What a reader must know before quoting the figures, as sentences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from navmetrics_ros.analysis.agreement import ENOUGH_METHODS, MIN_METHODS
from navmetrics_ros.analysis.selection import label_pairs
from navmetrics_ros.analysis.sides import Pair, Side
from navmetrics_ros.core.measures import MAIN, SR, Measure
from navmetrics_ros.core.wording import count_of, listed
from navmetrics_ros.summary.episodes import Episodes
from navmetrics_ros.summary.estimate_text import value_text
from navmetrics_ros.summary.estimator import Estimate
from navmetrics_ros.summary.intervals import FEW_ROUTES
from navmetrics_ros.summary.remarks import Remarks, about_sources, about_unknown
from navmetrics_ros.summary.routes import ROUTE_LABEL, labels_with_two_goals

_PER_TRIAL = {ROUTE_LABEL, "trial", "attempt"}


def about_exclusions(episodes: Episodes, name: str) -> Iterator[str]:
    """How many episodes a person left out, and why."""
    if reasons := episodes.where(episodes.mask("excluded")).tally("excluded"):
        yield f"{name}: {count_of(sum(reasons.values()), 'episode')} excluded ({listed(reasons)})."


def about_run(
    name: str, episodes: Episodes, figures: Mapping[str, Estimate], remarks: Remarks
) -> Iterator[str]:
    """The exclusions, and the notes that `navmetrics summary` gives."""
    yield from about_exclusions(episodes, name)
    sources = about_sources(remarks.ne_sources)
    for sentence in (*sources, *about_unknown(figures), *remarks.sentences()):
        yield f"{name}: {sentence}"


def about_side(side: Side, episodes: Episodes) -> Iterator[str]:
    """`about_run` for a side that was made of these episodes."""
    known = {measure: int(side.known(measure).sum()) for measure in MAIN}
    figures = {m.key: Estimate(n=n, unknown=side.applicable(m) - n) for m, n in known.items()}
    return about_run(side.name, episodes, figures, Remarks(episodes))


def about_tasks(sides: Sequence[Side], *, collisions_alike: bool) -> Iterator[str]:
    """Signs that the sides did not do the same task."""
    if not collisions_alike:
        yield "Collisions are not compared: some are laser estimates, and others were sensed."
    maps = {frozenset(filter(None, side.episodes.tally("map_id"))) for side in sides}
    if len(maps - {frozenset()}) > 1:
        yield "The sides were scored on different maps. Check that they show the same place."
    if doubtful := labels_with_two_goals(Episodes.joined(side.episodes for side in sides)):
        yield (
            f"Goals over 1 m apart share a route label ({listed(doubtful)}). They are paired by "
            "label all the same: check that every run used the same suite."
        )


def about_weights(sides: Sequence[Side]) -> Iterator[str]:
    """Why a mean here can differ from the plain mean over episodes."""
    if any(np.ptp(side.weights) for side in sides):
        yield (
            "Some routes or groups have more episodes than others. Each weighs the same here, so "
            "the means can differ from those of `navmetrics summary`."
        )


def about_pairing(groups: Mapping[str, tuple[Side, Side]], names: Sequence[str]) -> Iterator[str]:
    """Routes that found no partner, and intervals that rest on few routes."""
    one_sided, unpaired, counts = list[str](), list[str](), set[int]()
    alone: set[int] = set()
    for group, (a, b) in groups.items():
        pair = Pair.of(a, b)
        if pair.paired:
            alone.update(np.setxor1d(a.routes, b.routes).tolist())
            counts.add(len(np.unique(pair.a.routes)))
        else:
            (unpaired if pair.has_gap else one_sided).append(group)
    if one_sided:
        yield f"Only one side has {listed(one_sided)}, so there is no gap there."
    if unpaired:
        where = f" for {listed(unpaired)}" if len(groups) > 1 else ""
        yield (
            f"The sides share too few routes to be paired{where}, so the gap includes any "
            "difference between their routes. Drive the same routes, or give them a route label."
        )
    if alone:
        yield (
            f"The figures leave out {count_of(len(alone), 'route')} that only one side drove: "
            f"{listed([names[route] for route in sorted(alone)], limit=3)}."
        )
    yield from about_few(counts)


def about_few(counts: set[int]) -> list[str]:
    """Given the numbers of paired routes: whether the intervals rest on few."""
    if 1 in counts:
        return [
            "With a single route, intervals come from its trials and hold for that route alone."
        ]
    if counts and min(counts) < FEW_ROUTES:
        return [
            f"Only {min(counts)} routes are paired, so the intervals are wide and rough. "
            "More routes help more than more repeats."
        ]
    return []


def about_part(measure: Measure, parts: Sequence[Side], sides: Sequence[Side]) -> Iterator[str]:
    """Where a measure that not every episode has rests on fewer routes, or on uneven trials."""
    kept, routes = (len(np.unique(each[0].routes)) for each in (parts, sides))
    if 0 < kept < routes or (kept and measure.over and any(np.ptp(x.weights) for x in parts)):
        yield (
            f"{measure.name} is over the routes where each side has a value, {kept:,} of "
            f"{routes:,}. Each weighs the same."
        )


def about_mixed_labels(sides: Sequence[Side]) -> Iterator[str]:
    """Labels of which one side holds several values."""
    mixed = set()
    for side in sides:
        pairs = label_pairs(side.episodes)
        mixed |= {label for label, count in Counter(x for x, _ in pairs).items() if count > 1}
    for label in sorted(mixed - _PER_TRIAL):
        yield f"The figures mix several values of {label}. --where {label}=VALUE keeps one."


def about_left_out(sides: Sequence[Side], left_out: Sequence[int]) -> Iterator[str]:
    """A side's SR over everything it drove, where the table holds only a part."""
    for side, count in zip(sides, left_out, strict=True):
        if count:
            rate = value_text(side.truth.estimate(SR))
            yield f"{side.name}: over all its {count_of(len(side), 'episode')}, SR is {rate}."


def about_methods(a: Side, b: Side, by: Sequence[str], methods: int) -> Iterator[str]:
    """Whether SRCC and MMRV mean anything, and labels that the groups mix."""
    if not by:
        for label in _shared_varying_labels(a, b):
            yield f"The figures mix several values of {label}. --by {label} tells them apart."
    if methods < MIN_METHODS:
        how = "" if by else ", told apart with --by"
        yield f"Too few methods for SRCC: it needs {MIN_METHODS} or more on both sides{how}."
    elif methods < ENOUGH_METHODS:
        yield (
            f"{methods} methods are too few for SRCC and MMRV to mean much: unrelated scores give "
            f"an SRCC of {_srcc_by_chance(methods):.2f} or more one time in twenty."
        )


def _shared_varying_labels(a: Side, b: Side) -> list[str]:
    pairs_a, pairs_b = label_pairs(a.episodes), label_pairs(b.episodes)
    shared = {label for label, _ in pairs_a & pairs_b} - _PER_TRIAL
    values = Counter(label for label, _ in pairs_a | pairs_b)
    return sorted(label for label in shared if values[label] > 1)


def _srcc_by_chance(methods: int) -> float:
    """The one-sided 5% critical value of Pearson's r."""
    from scipy.special import stdtrit

    t = float(stdtrit(methods - 2, 0.95))
    return t / float(np.sqrt(t**2 + methods - 2))
