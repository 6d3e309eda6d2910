"""Columns say what the episodes say, in any part and after any change."""

from dataclasses import replace

import numpy as np
import pytest

from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.summary.episodes import Episodes
from navmetrics_ros.summary.packed import Packed
from support.records import episode


def start_of(each):
    return each.start[:2]


def moved(each):
    return rescore(each, ne_m=(each.ne_m or 0.0) + 0.05)


@pytest.mark.parametrize("seed", range(5))
def test_a_sequence_behaves_as_the_list_of_its_episodes(seed):
    rng = np.random.default_rng(seed)
    plain = [
        episode(number, ne_m=None if x < 0.05 else x, start=(x, 1.0, None), flags=("takeover",))
        for number, x in enumerate(rng.uniform(0, 0.4, 40).tolist())
    ]
    parts = [Packed.of(plain[first : first + 7]) for first in range(0, 28, 7)]
    found = Episodes.joined([Episodes.of_parts(parts), plain[28:]])
    for _ in range(6):
        chosen = rng.random(len(plain)) < 0.3
        plain = [moved(x) if is_chosen else x for x, is_chosen in zip(plain, chosen, strict=True)]
        rows = rng.permutation(len(plain))[2:]
        found, plain = found.rescored(chosen, moved).take(rows), [plain[row] for row in rows]
        assert (list(found), found[-1], list(found[3:9])) == (plain, plain[-1], plain[3:9])
        np.testing.assert_equal(found.numbers("ne_m"), np.array([x.ne_m for x in plain], float))
        assert found.numbers(start_of).tolist() == [[*x.start[:2]] for x in plain]
        assert found.mask("success").tolist() == [bool(x.success) for x in plain]
        assert found.values("flags").tolist() == [x.flags for x in plain]
        assert found.map(lambda x, y: x.episode_id == y.episode_id, plain) == [True] * len(plain)


def test_a_programs_own_values_stay_as_they_are():
    own = replace(episode(), custom={"wh": np.float32(2)})
    (changed,) = Episodes.of([own]).rescored(np.array([True]), moved)
    assert type(changed.custom["wh"]) is np.float32
