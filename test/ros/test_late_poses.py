"""Poses that came after a later verdict, with times in milliseconds."""

import pytest

from navmetrics_ros.ros.late_poses import Timing, in_sent_order

SENT = [0, 20, 40, 60, 80]


def moved(arrivals, verdict, *, skew=0):
    sent = [each + skew for each in SENT]
    return in_sent_order(sent, arrivals, [verdict], least_delay=1 - skew).tolist()


@pytest.mark.parametrize("skew", [0, -5000, 5000])
def test_only_what_was_sent_before_the_verdict_goes_ahead_of_it(skew):
    held_up = [1, 300, 301, 302, 303]
    assert moved(held_up, Timing(50 + skew, 51), skew=skew) == [1, 21, 41, 302, 303]


def test_a_delay_that_every_topic_shares_changes_nothing():
    held_up = [1, 300, 301, 303, 304]
    assert moved(held_up, Timing(50, 302)) == held_up


@pytest.mark.parametrize("skew", [0, -5000, 5000])
def test_prompt_poses_stay_whatever_the_verdicts_clock_says(skew):
    prompt = [1, 21, 41, 61, 81]
    assert moved(prompt, Timing(50 + skew, 51)) == prompt
