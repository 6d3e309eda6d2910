"""The table of measures. To add one that follows from the record, add its entry to `TABLE`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Literal

from navmetrics_ros.core import flags
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.metrics import efficiency

Kind = Literal["rate", "score", "count", "amount", "signed"]
"""Yes or no; from 0 to 1; a whole number; 0 or more; any number."""


@dataclass(frozen=True, eq=False)
class Measure:
    """Something that each episode has a value of, and that is averaged."""

    key: str
    name: str
    kind: Kind
    better: Literal["higher", "lower"] | None
    description: str
    _: KW_ONLY
    unit: str = ""
    value: str | Callable[[Episode], float | None] = ""
    """A field of the episode, or a function of it. By default the field named `key`."""
    over: Callable[[Episode], bool | None] | None = None
    """The episodes that its mean is over, if not all."""
    rests_on: tuple[str, ...] = ()
    """The measurements behind it. A flag that doubts one of them doubts this figure."""
    main: bool = False
    """Every table shows it without being asked."""
    margin: float | None = None
    """If given, a gate checks it against a baseline, and lets a loss this small pass."""
    relative: bool = False
    """The margin is a part of the baseline's mean, not an amount."""

    @cached_property
    def read(self) -> Callable[[Episode], float | None]:
        """Gives an episode's value, or None if that is unknown."""
        return self.value if callable(self.value) else attrgetter(self.value or self.key)

    def applies(self, episode: Episode) -> bool:
        """Whether the episode is one of those that the mean is over."""
        return self.over is None or bool(self.over(episode))

    @property
    def title(self) -> str:
        """The name with its unit, for a table's head."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def share(self) -> bool:
        """Lies between 0 and 1, so an unknown value still has bounds."""
        return self.kind in ("rate", "score")

    @property
    def counted(self) -> bool:
        """Takes whole values, so a run can show little spread by luck alone."""
        return self.kind in ("rate", "count")

    @property
    def sign(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if neither."""
        return {"higher": 1, "lower": -1, None: 0}[self.better]


def nav2_reached(episode: Episode) -> bool | None:
    """Whether Nav2 called the goal reached. Unknown where its verdict could not be heard."""
    if episode.steps:
        return None
    if episode.nav2_status or episode.end_reason == "succeeded":
        return "succeeded" in (episode.nav2_status, episode.end_reason)
    unheard = Flag.cut_off.name in episode.flags or Flag.server_lost.name in episode.flags
    return None if unheard or episode.end_reason == "stopped" else False


def has_verdict(episode: Episode) -> bool:
    """Whether a navigator said how it ended. In a run where none did, its share is unknown."""
    return bool(episode.nav2_status or nav2_reached(episode))


# fmt: off
TABLE: tuple[Measure, ...] = (
    NE := Measure(
        "ne_m", "NE", "amount", "lower",
        "Navigation error: the straight distance from the final position to the requested goal.",
        unit="m", rests_on=(flags.NE,), main=True, margin=0.02,
    ),
    SR := Measure(
        "sr", "SR", "rate", "higher",
        "Success rate: the share of episodes with NE below the success radius, whatever ended "
        "them. Under a preset the distance is geodesic, and the robot must stop by itself.",
        value="success", rests_on=(flags.NE,), main=True, margin=0.01,
    ),
    SPL := Measure(
        "spl", "SPL", "score", "higher",
        "Success \N{MULTIPLICATION SIGN} l / max(p, l), where p is the distance driven and l the "
        "shortest path on the map (Anderson et al., 2018).",
        rests_on=(flags.NE, flags.P, flags.L), main=True, margin=0.01,
    ),
    Measure(
        "ir", "IR", "rate", "lower",
        "Intervention rate: the share of episodes that failed without timing out.",
        value="intervention", rests_on=(flags.NE,), main=True,
    ),
    COLLISIONS := Measure(
        "collisions", "Collisions", "count", "lower",
        "Separate contacts per episode. Touches under 1 s apart are one.",
        rests_on=(flags.COLLISIONS,), main=True, margin=0.01,
    ),
    Measure(
        "duration_reached_s", "Duration if reached", "amount", "lower",
        "The duration of the episodes that succeeded or that Nav2 called reached. Giving up early "
        "does not lower it.",
        unit="s", value="duration_s", over=lambda e: e.success or nav2_reached(e),
        rests_on=(flags.DURATION,), main=True, margin=0.1, relative=True,
    ),
    NAV2_REACHED := Measure(
        "nav2_reached", "Reached, by Nav2's word", "rate", "higher",
        "The share of goals that the navigator called reached.",
        value=nav2_reached,
    ),
    Measure(
        "sr_unassisted", "SR without help", "rate", "higher",
        "SR, with a success after a takeover counted as a failure.",
        value=lambda episode: False if episode.takeovers else episode.success,
        rests_on=(flags.NE,),
    ),
    Measure(
        "oracle_sr", "Oracle SR", "rate", "higher",
        "The share of episodes that came within the success radius at any time.",
        value="oracle_success", rests_on=(flags.NE,),
    ),
    Measure(
        "soft_spl", "SoftSPL", "score", "higher",
        "SPL with the progress towards the goal in place of success (Datta et al., 2020).",
        rests_on=(flags.NE, flags.P, flags.L),
    ),
    Measure(
        "sct", "SCT", "score", "higher",
        "Success weighted by the least possible time over the time taken.",
        rests_on=(flags.NE, flags.L, flags.DURATION),
    ),
    Measure(
        "ndtw", "nDTW", "score", "higher",
        "How closely the driven path follows the reference path (Ilharco et al., 2019).",
        rests_on=(flags.P, flags.L),
    ),
    Measure(
        "sdtw", "SDTW", "score", "higher",
        "Success weighted by nDTW.",
        rests_on=(flags.NE, flags.P, flags.L),
    ),
    Measure(
        "heading_error_rad", "Heading error", "amount", "lower",
        "The angle between the final and the requested heading.",
        unit="rad", rests_on=(flags.NE,),
    ),
    Measure(
        "min_clearance_m", "Minimum clearance", "amount", "higher",
        "The least distance from the robot's centre to an occupied cell of the static map.",
        unit="m",
    ),
    Measure(
        "path_length_m", "Distance driven", "amount", "lower",
        "The length of the driven path, without jumps.",
        unit="m", rests_on=(flags.P,),
    ),
    Measure(
        "duration_s", "Duration", "amount", "lower",
        "The time from the start of the episode to its end, whatever ended it.",
        unit="s", rests_on=(flags.DURATION,),
    ),
    Measure(
        "recoveries", "Recoveries", "count", "lower",
        "The recovery behaviours that the navigator ran.",
    ),
    Measure(
        "takeovers", "Takeovers", "count", "lower",
        "The times that a person drove, stopped, moved or relocalised the robot.",
    ),
    Measure(
        "mean_speed_mps", "Mean speed", "amount", "higher",
        "The distance driven over the duration.",
        unit="m/s", rests_on=(flags.P, flags.DURATION),
    ),
    Measure(
        "stalled_s", "Stalled", "amount", "lower",
        "The time for which the robot neither drove nor turned.",
        unit="s", rests_on=(flags.P,),
    ),
    Measure(
        "turning_rad", "Turning", "amount", "lower",
        "The sum of all turns, left and right alike.",
        unit="rad", rests_on=(flags.P,),
    ),
    Measure(
        "turn_reversals_per_m", "Turn reversals", "amount", "lower",
        "Changes between turning left and turning right, per metre driven.",
        unit="1/m", rests_on=(flags.P,),
    ),
    Measure(
        "jerk_rms", "Jerk", "amount", "lower",
        "The root mean square of the rate of change of the acceleration.",
        unit="m/s\N{SUPERSCRIPT THREE}", rests_on=(flags.P,),
    ),
    Measure(
        "energy_wh", "Energy", "amount", "lower",
        "What the robot drew from its battery, by BatteryState.",
        unit="Wh", rests_on=(flags.DURATION,),
    ),
    NAV2_EFFICIENCY := Measure(
        "nav2_efficiency", "l / max(p, l) of those", "score", "higher",
        "The shortest path over the distance driven, where the navigator called the goal reached.",
        value=efficiency, over=nav2_reached, rests_on=(flags.P, flags.L),
    ),
)
# fmt: on

MAIN = tuple(measure for measure in TABLE if measure.main)
DERIVED = tuple(measure for measure in TABLE if callable(measure.value) or measure.over)
"""Those that are no field of the record."""


def derived_values(episode: Episode) -> dict[str, float | None]:
    """The episode's value of each of `DERIVED`, by key, to go beside its fields."""
    return {each.key: each.read(episode) if each.applies(episode) else None for each in DERIVED}


def custom_measure(name: str) -> Measure:
    """A metric of the user's own, about whose range and direction nothing is known."""
    return Measure(
        name, name, "signed", None, "A metric of your own.", value=lambda e: e.custom.get(name)
    )


def find_measure(text: str, episodes: Sequence[Episode]) -> Measure:
    """By its key, in the table or among the episodes' own metrics.

    KEY:higher and KEY:lower also say which way is better.
    """
    key, _, better = text.strip().rpartition(":")
    if better not in ("higher", "lower"):
        key, better = text.strip(), ""
    measure = next((each for each in TABLE if each.key == key), None)
    if measure is None:
        custom = sorted({name for episode in episodes for name in episode.custom})
        if key not in custom:
            keys = ", ".join([*(each.key for each in TABLE), *custom])
            raise NavmetricsError(f"There is no measure {key!r}. Use one of {keys}.")
        measure = custom_measure(key)
    if better in ("", measure.better):
        return measure
    return replace(measure, better="higher" if better == "higher" else "lower")


def choose_measures(texts: Sequence[str], episodes: Sequence[Episode]) -> tuple[Measure, ...]:
    """`find_measure` for each text, which may list several with commas. By default `MAIN`."""
    keys = ",".join([texts] if isinstance(texts, str) else texts).split(",")
    found = (find_measure(key, episodes) for key in keys if key.strip())
    return tuple({measure.key: measure for measure in found}.values()) or MAIN


def require_direction(measure: Measure) -> None:
    """Refuse a measure of which it is not known which way is better."""
    if not measure.better:
        key = measure.key
        raise NavmetricsError(f"Say which way {key} is better: write {key}:higher or {key}:lower.")
