"""The lines in which Nav2 says what troubles it, as worded from Humble to Lyrical."""

from __future__ import annotations

import re
from typing import Any

_WORDING: dict[str, tuple[str, tuple[str, ...]]] = {
    # The planner quotes its reason after "failed to plan", so reasons come first.
    "no_transform": (
        "controller|planner",
        (
            "Unable to transform",
            "Failed to transform",
            "Could not transform",
            "Failed to obtain robot pose",
            "Unable to get start pose",
        ),
    ),
    "stale": (
        "controller|planner|costmap",
        ("observation buffer has not been updated", "Costmap timed out waiting for update"),
    ),
    "no_path": ("planner", ("plugin failed to plan", "failed to generate a valid path")),
    "obstacle": (
        "controller",
        (
            "collision ahead",  # Regulated Pure Pursuit and the rotation shim.
            "Collision detected in",  # Graceful.
            "No valid trajectories out of",  # DWB.
            "Could not find a legal trajectory",
            "Optimizer fail to compute path",  # MPPI.
            "Trajectory validator failed",
        ),
    ),
    "no_control": ("controller", ("Controller patience exceeded",)),
    "no_progress": ("controller", ("Failed to make progress",)),
    "off_path": ("controller", ("Resulting plan has 0 poses",)),
    "no_answer": (
        "navigator|lifecycle_manager",
        (
            "Timed out while waiting for action server",
            "Node timed out while executing service call",
            "server not available after waiting",
            "IS DOWN after not receiving a heartbeat",
        ),
    ),
}
"""For each kind, what its nodes' names contain and what its lines do."""
_PATTERNS = {
    what: (re.compile(nodes), re.compile("|".join(lines)))
    for what, (nodes, lines) in _WORDING.items()
}

ANY = "|".join(lines.pattern for _, lines in _PATTERNS.values())
"""A pattern that finds every such line."""


def kind_of(node: str, line: str) -> Any:
    """The `what` of the line's Complaint, or None if it is none."""
    for what, (nodes, lines) in _PATTERNS.items():
        if nodes.search(node) and lines.search(line):
            return what
    return None
