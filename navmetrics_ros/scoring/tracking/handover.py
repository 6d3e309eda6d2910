"""Merging streams of poses into one: each serves only while all better ones are silent."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.scoring.tracking.series import NEVER, SECOND

Rank = tuple[Any, ...]
Columns = tuple[Ints, Floats, Floats]
"""Arrivals, stamps and poses."""

_SILENT = SECOND // 4
_SILENT_S = 0.3
"""A stream is silent once another's arrivals and its stamps have both moved on this far."""


class Handover:
    """Each row's fate follows from what arrived before it, so batches change nothing."""

    def __init__(self) -> None:
        self._newest: dict[Rank, int] = {}
        self._alone: dict[Rank, tuple[int, float]] = {}
        """The last arrival of a better stream that each has seen, and its own stamp after that."""

    def merge(self, batch: Mapping[Rank, Columns]) -> Iterator[tuple[Rank, Columns]]:
        """The rows that serve, in runs of one stream, in order of arrival."""
        kept: dict[Rank, Columns] = {}
        better: Ints = np.array([-NEVER])
        for rank in sorted({*batch, *self._newest}):
            heard = [better, np.array([self._newest.get(rank, -NEVER)])]
            if rank in batch:
                arrivals, stamps_s, poses = batch[rank]
                if better[-1] == -NEVER:
                    kept[rank] = batch[rank]
                elif len(rows := self._serving(rank, arrivals, stamps_s, better)):
                    kept[rank] = arrivals[rows], stamps_s[rows], poses[rows]
                heard.append(arrivals)
                self._newest[rank] = int(arrivals[-1])
            better = np.sort(np.concatenate(heard), kind="stable")
        if len(kept) <= 1:
            yield from kept.items()
            return
        ranks = list(kept)
        owners = np.repeat(np.arange(len(ranks)), [len(each[0]) for each in kept.values()])
        arrivals, stamps_s, poses = map(np.concatenate, zip(*kept.values(), strict=True))
        order = arrivals.argsort(kind="stable")
        for first, end in pairwise([0, *np.flatnonzero(np.diff(owners[order])) + 1, len(order)]):
            rows = order[first:end]
            yield ranks[owners[rows[0]]], (arrivals[rows], stamps_s[rows], poses[rows])

    def _serving(self, rank: Rank, arrivals: Ints, stamps_s: Floats, better: Ints) -> Ints:
        last = better[better.searchsorted(arrivals, "right") - 1]
        since_s = stamps_s[last.searchsorted(last)]
        if rank in self._alone:
            since_s[last == self._alone[rank][0]] = self._alone[rank][1]
        self._alone[rank] = int(last[-1]), float(since_s[-1])
        silent = (arrivals - _SILENT > last) & (np.abs(stamps_s - since_s) > _SILENT_S)
        return np.flatnonzero(silent | (last == -NEVER))
