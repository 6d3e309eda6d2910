"""Bounds on the work that one shortest path may take. They count steps, never seconds."""

from navmetrics_ros.errors import NavmetricsError

MAX_INFLATION_WORK = 20_000_000_000
"""Cells of the map times the robot's radius in cells."""
MAX_TRIANGLES = 3_000_000
"""Triangles in the part of the map that one search enters."""
MAX_SEARCH_STEPS = 8_000_000
"""Triangles crossed in one search."""


class SearchLimitError(NavmetricsError):
    """The map is too intricate for an exact shortest path within the limits."""

    def __str__(self) -> str:
        return (
            f"The shortest path needs more than {self.args[0]}. "
            "Remove the speckle from the map, crop it, or use a coarser resolution."
        )
