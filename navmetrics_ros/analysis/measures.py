"""The figures that are compared, and how each is read from an episode."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    """One column of the comparison."""

    key: str
    name: str
    field: str
    """The attribute of `Episode` whose mean this is."""
    share: bool
    """Lies between 0 and 1, so an unknown value still has bounds."""
    counted: bool
    """Takes whole values, so a run can show little spread by luck alone."""
    higher_is_better: bool
    unit: str = ""

    @property
    def title(self) -> str:
        """The name with its unit, for a table's head."""
        return f"{self.name} ({self.unit})" if self.unit else self.name


NE = Measure("ne_m", "NE", "ne_m", share=False, counted=False, higher_is_better=False, unit="m")
SR = Measure("sr", "SR", "success", share=True, counted=True, higher_is_better=True)
SPL = Measure("spl", "SPL", "spl", share=True, counted=False, higher_is_better=True)
IR = Measure("ir", "IR", "intervention", share=True, counted=True, higher_is_better=False)
COLLISIONS = Measure(
    "collisions", "Collisions", "collisions", share=False, counted=True, higher_is_better=False
)
MEASURES = (NE, SR, SPL, IR, COLLISIONS)
