"""Bounds on the work that a shortest path or a scene may take. They count steps, never seconds."""

from navmetrics_ros.core.errors import NavmetricsError

MAX_INFLATION_WORK = 20_000_000_000
"""Cells of the map times the robot's radius in cells."""
MAX_TRIANGLES = 3_000_000
"""Triangles in the part of the map that one search enters."""
MAX_SEARCH_STEPS = 8_000_000
"""Triangles crossed in one search."""

MAX_SCENE_BYTES = 2_000_000_000
MAX_SCENE_TRIANGLES = 20_000_000
MAX_SCENE_CELLS = 100_000_000
"""Cells in a mesh's bounding box, seen from above."""
MAX_SCENE_HEIGHT_M = 1000
MAX_SCENE_SAMPLES = 30_000_000
"""Cells under all of a mesh's faces. A cell counts once for each face over it."""


class SearchLimitError(NavmetricsError):
    """The map is too intricate for an exact shortest path within the limits."""

    def __str__(self) -> str:
        return (
            f"The shortest path needs more than {self.args[0]}. "
            "Remove the speckle from the map, crop it, or use a coarser resolution."
        )
