"""Checking episodes against a simulator's own account of a run."""

import json

from pytest import approx

_STATUSES = {"SUCCEEDED": "succeeded", "CANCELED": "canceled", "ABORTED": "aborted"}


def true_goals(bag):
    """The goals that are episodes: FollowWaypoints counts only through its legs."""
    goals = json.loads((bag / "truth.json").read_text())["goals"]
    return [goal for goal in goals if goal["action"] != "follow_waypoints"]


def near_length(metres):
    return approx(metres, abs=0.01 * metres + 0.03)


def assert_matches_truth(episodes, bag, *, ground_truth):
    goals = true_goals(bag)
    on_depot = json.loads((bag / "truth.json").read_text())["map"] == "depot"
    assert [episode.goal_id for episode in episodes] == [goal["uuid"] for goal in goals]
    for episode, goal in zip(episodes, goals, strict=True):
        label = goal["label"]
        assert episode.nav2_status == _STATUSES[goal["status"]], label
        assert episode.collisions == len(goal["contacts"]), label
        assert episode.duration_s == approx(goal["t_end"] - goal["t_start"], abs=0.2), label
        assert episode.recoveries == goal["number_of_recoveries"], label
        if not ground_truth:
            assert episode.path_length_m == near_length(goal["odom_path_length"]), label
            continue
        assert episode.ne_m == approx(goal["true_final_distance_to_goal"], abs=0.03), label
        assert episode.path_length_m == near_length(goal["true_path_length"]), label
        if len(goal["goal_poses"]) > 1:
            assert episode.shortest_path_m is None, label
        elif (shortest_m := _shortest_m(goal, on_depot)) is not None:
            assert episode.geodesic_m == near_length(shortest_m), label


def _shortest_m(goal, on_depot):
    """The depot's geodesics in truth.json take the map's origin for (0, 0), not the recorded
    (-7.14, -7.83), so some run through a pallet. There Theta*, which saw the true map, serves."""
    exact_m, planned_m = goal["geodesic_length"], goal["thetastar_path_length"]
    if on_depot and (None in (exact_m, planned_m) or abs(exact_m - planned_m) > 0.1):
        return planned_m
    return exact_m


def assert_agree(live, offline):
    """The promise for two scores of one run: 1 cm in NE and 0.5% in p."""
    assert [(e.goal_id, e.end_reason, e.collisions) for e in live] == [
        (e.goal_id, e.end_reason, e.collisions) for e in offline
    ]
    for one, other in zip(live, offline, strict=True):
        assert one.ne_m == approx(other.ne_m, abs=0.01)
        assert one.path_length_m == approx(other.path_length_m, rel=0.005, abs=1e-9)
