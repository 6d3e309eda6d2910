"""Real Nav2 as people use it, against what the sender of the goals logged."""

import json
import math

import pytest
from pytest import approx

from navmetrics_ros import evaluate, summarise
from support.data import external

HOLES = {
    "joined_mid": {"path_length_m", "duration_s"},
    "short_unseen": {"ne_m", "path_length_m"},
    "short_resumed": {"path_length_m"},
    "long_unseen": {"ne_m", "path_length_m"},
    "long_resumed": {"path_length_m"},
}
"""What the recordings do not hold."""


def true_goals(folder):
    """A goal that is preempted by itself goes on as one episode."""
    truth = json.loads((folder / "truth.json").read_text())
    goals = []
    for goal in truth["goals"] if isinstance(truth, dict) else truth:
        if goal["name"] in ("pub1Hz_1", "pub1Hz_2", "pub1Hz_3", "pub1Hz_4"):
            first = goals.pop()
            goal["wall_duration_s"] += goal["wall_start"] - first["wall_start"]
            goal |= {key: first[key] for key in ("goal_id", "start", "wall_start")}
            goal["path_length_m"] = math.dist(first["start"][:2], goal["end"][:2])
        if goal["name"] != "before_eval":
            goals.append(goal)
    return goals


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("resets_and_patrols", {}),
        ("resets_and_patrols_no_hidden", {}),
        ("goal_kinds_no_hidden", {}),
        ("nav2_restarts_namespace", {}),
        ("amcl_drift_bumper", {"ground_truth_topic": "ground_truth"}),
        ("repeated_goal_small_robot", {}),
        ("stall_cyclone", {}),
        ("stall_cyclone", {"ground_truth_topic": "ground_truth"}),
    ],
)
def test_matches_its_truth_or_says_null(name, settings):
    folder = external(f"nav2_in_use/{name}")
    episodes, goals = evaluate(folder / "bag", **settings), true_goals(folder)
    assert len(episodes) == len(goals)
    for episode, goal in zip(episodes, goals, strict=True):
        label = goal["name"], episode.flags
        assert episode.goal_id == (None if "no_hidden" in name else goal["goal_id"]), label
        assert (episode.nav2_status or "none") == goal["verdict"], label
        assert (episode.goal and episode.goal[:2]) == (
            goal["goal"] and approx(goal["goal"][:2], abs=0.02)
        ), label
        # The truth of the goal under which Nav2 was killed ends 1.5 s late.
        late_m = 0.75 * (goal["name"] == "nav2_killed")
        expected = {
            "ne_m": goal["ne_m"]
            if goal["ne_m"] is None
            else approx(goal["ne_m"], abs=0.05 + late_m),
            "path_length_m": approx(
                goal["path_length_m"], abs=0.02 * goal["path_length_m"] + 0.05 + late_m
            ),
        }
        if "wall_duration_s" in goal:
            expected["duration_s"] = approx(goal["wall_duration_s"], abs=0.3)
        for field, value in expected.items():
            if getattr(episode, field) is not None or field not in HOLES.get(goal["name"], ()):
                assert getattr(episode, field) == value, (field, *label)
        assert episode.success is not False or goal["name"] not in HOLES, label


def test_hidden_topics_change_no_figure():
    whole, plain = (
        evaluate(external(f"nav2_in_use/{name}/bag"))
        for name in ("resets_and_patrols", "resets_and_patrols_no_hidden")
    )
    fields = ("end_reason", "success", "recoveries", "takeovers", "flags")
    for one, other in zip(whole, plain, strict=True):
        assert [getattr(one, name) for name in fields] == [getattr(other, name) for name in fields]
        assert one.spl == (other.spl and approx(other.spl, abs=0.02))


def test_a_goal_repeated_after_arrival_is_no_further_success():
    summary = summarise(evaluate(external("nav2_in_use/repeated_goal_small_robot/bag")))
    assert summary["sr"] == approx(5 / 7)


def test_ground_truth_serves_while_odometry_is_silent():
    bag = external("nav2_faults/office_4")
    goals = json.loads((bag / "truth.json").read_text())["goals"]
    for episode, goal in zip(evaluate(bag, ground_truth_topic="ground_truth"), goals, strict=True):
        length_m = goal["true_path_length"]
        assert episode.ne_m == approx(goal["true_final_distance_to_goal"], abs=0.03)
        assert episode.path_length_m == approx(length_m, abs=0.01 * length_m + 0.03)
        assert episode.duration_s == approx(goal["t_end"] - goal["t_start"], abs=0.2)
        assert (episode.nav2_status, episode.collisions) == (goal["status"], goal["contacts"])
