"""Putting poses that came late back before the events that were sent after them.

DDS keeps order within a topic only. While it sends one lost pose again, those behind it wait and
the verdict does not, so the episode would end where the robot was some time before.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from navmetrics_ros.core.arrays import Ints


class Timing(NamedTuple):
    """When a message was sent, on its sender's clock, and when it arrived, on ours."""

    sent: int
    arrival: int


def in_sent_order(
    sent: Sequence[int], arrivals: Sequence[int], events: Iterable[Timing], *, least_delay: int
) -> Ints:
    """The arrivals, with its topic's least delay for each pose that came after a later event.

    Two senders' clocks may disagree, so it is not enough that the pose was sent first. It must
    also have been late.
    """
    sent_at, arrived = np.array(sent, np.int64), np.array(arrivals, np.int64)
    prompt = sent_at + least_delay
    for event in events:
        late = (sent_at < event.sent) & (prompt < event.arrival) & (event.arrival < arrived)
        arrived[late] = prompt[late]
    return arrived
