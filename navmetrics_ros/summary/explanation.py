"""Why an episode went as it did, in one sentence."""

from __future__ import annotations

from navmetrics_ros.core.causes import CAUSES, first_fault
from navmetrics_ros.core.episode import Episode

_ENDINGS = {
    "succeeded": "the navigator called the goal reached",
    "aborted": "the navigator gave up",
    "canceled": "the goal was canceled",
    "preempted": "another goal took over",
    "timeout": "time ran out",
    "stopped": "the robot came to rest",
    "interrupted": "the episode was cut short",
}
_OUTCOMES = {True: "Success", False: "Failure", None: "Outcome unknown"}


def explanation(episode: Episode) -> str:
    """The outcome, the cause with its moment and evidence, and the ending. Plain text."""
    ending = _ENDINGS[episode.end_reason]
    if episode.ne_m is not None:
        ending += f" with {episode.ne_m:.2f} m to go"
    cause = "" if episode.cause in (None, episode.end_reason) else f"{_cause(episode)}, and "
    return f"{_OUTCOMES[episode.success]}: {cause}{ending}."


def _cause(episode: Episode) -> str:
    meaning = CAUSES.get(episode.cause or "", CAUSES["unknown"])
    meaning = meaning[0].lower() + meaning[1:]
    fault = first_fault(episode)
    if fault and fault["kind"] == episode.cause:
        time_s, start_s = fault.get("time"), episode.start_time
        when = "" if time_s is None or start_s is None else f"at {max(0, time_s - start_s):.1f} s "
        return f"{when}{meaning} ({fault.get('evidence')})"
    if episode.cause == "localisation" and episode.ne_estimated_m is not None:
        return f"{meaning} (it took itself to be {episode.ne_estimated_m:.2f} m from the goal)"
    if episode.cause == "goal_tolerance":
        return f"{meaning} of {episode.success_radius:g} m"
    return meaning
