"""The figures that are averaged, and how each is read from an episode."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from navmetrics_ros.scoring import flags
from navmetrics_ros.scoring.episode import Episode
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.metrics import efficiency


@dataclass(frozen=True, eq=False)
class Measure:
    """One mean."""

    key: str
    name: str
    read: Callable[[Episode], float | None]
    rests_on: tuple[str, ...] = ()
    """The measurements behind it. A flag that doubts one of them doubts this figure."""
    share: bool = False
    """Lies between 0 and 1, so an unknown value still has bounds."""
    counted: bool = False
    """Takes whole values, so a run can show little spread by luck alone."""
    signed: bool = False
    higher_is_better: bool = False
    unit: str = ""

    @property
    def title(self) -> str:
        """The name with its unit, for a table's head."""
        return f"{self.name} ({self.unit})" if self.unit else self.name


def nav2_reached(episode: Episode) -> bool | None:
    """Whether Nav2 called the goal reached. Unknown where its verdict could not be heard."""
    if episode.nav2_status or episode.end_reason == "succeeded":
        return "succeeded" in (episode.nav2_status, episode.end_reason)
    unheard = Flag.cut_off.name in episode.flags or Flag.server_lost.name in episode.flags
    return None if unheard or episode.end_reason == "stopped" else False


def custom_measure(name: str) -> Measure:
    """A metric of the user's own, about whose range nothing is known."""
    return Measure(name, name, lambda episode: episode.custom.get(name), signed=True)


def _unassisted(episode: Episode) -> bool | None:
    return False if episode.takeovers else episode.success


def _rate(key: str, name: str, read: Callable[[Episode], bool | None], *rests_on: str) -> Measure:
    return Measure(key, name, read, rests_on, share=True, counted=True, higher_is_better=True)


def _score(key: str, name: str, *rests_on: str) -> Measure:
    return Measure(key, name, attrgetter(key), rests_on, share=True, higher_is_better=True)


def _amount(key: str, name: str, unit: str, *rests_on: str) -> Measure:
    """Without a unit it is a count."""
    return Measure(key, name, attrgetter(key), rests_on, counted=not unit, unit=unit)


NE = _amount("ne_m", "NE", "m", flags.NE)
SR = _rate("sr", "SR", attrgetter("success"), flags.NE)
SPL = _score("spl", "SPL", flags.NE, flags.P, flags.L)
IR = Measure("ir", "IR", attrgetter("intervention"), (flags.NE,), share=True, counted=True)
COLLISIONS = _amount("collisions", "Collisions", "", flags.COLLISIONS)
MEASURES = (NE, SR, SPL, IR, COLLISIONS)
"""The main five, which every command gives."""

NAV2_REACHED = _rate("nav2_reached", "Reached, by Nav2's word", nav2_reached)
NAV2_EFFICIENCY = Measure(
    "nav2_efficiency",
    "l / max(p, l) of those",
    efficiency,
    (flags.P, flags.L),
    share=True,
    higher_is_better=True,
)
FURTHER = (
    _rate("sr_unassisted", "SR without help", _unassisted, flags.NE),
    _rate("oracle_sr", "Oracle SR", attrgetter("oracle_success"), flags.NE),
    _score("soft_spl", "SoftSPL", flags.NE, flags.P, flags.L),
    _score("sct", "SCT", flags.NE, flags.L, flags.DURATION),
    _score("ndtw", "nDTW", flags.P, flags.L),
    _score("sdtw", "SDTW", flags.NE, flags.P, flags.L),
    _amount("heading_error_rad", "Heading error", "rad", flags.NE),
    _amount("min_clearance_m", "Minimum clearance", "m"),
    _amount("path_length_m", "Distance driven", "m", flags.P),
    _amount("duration_s", "Duration", "s", flags.DURATION),
    _amount("recoveries", "Recoveries", ""),
    _amount("takeovers", "Takeovers", ""),
)
