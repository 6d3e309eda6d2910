"""From a results folder to the moment that caused a failure."""

import json

import pytest
from mcap.reader import make_reader

from navmetrics_ros import evaluate, load_results
from support import messages as m
from support.cli import navmetrics, refusal
from support.data import SAMPLE
from support.scenario import ABORTED, EXECUTING, SUCCEEDED, Scenario

SAME = ("end_reason", "ne_m", "path_length_m", "spl", "duration_s", "collisions", "cause")


def scores(episode):
    return [getattr(episode, name) for name in SAME]


def troubled(**options):
    run = Scenario(**options).say("/tf_static", m.tf([(0, "base_link", "laser", 0, 0, 0)]))
    run.wait(5).navigate(1, 2, 0, stop_at=(1.76, 0))
    for name in (2, 3):
        run.wait(1).goal(5, 0).status({name: EXECUTING}).drive(1.5 + name / 2, 0)
        run.log('GridBased plugin failed to plan: "\x1b[2J"', "planner_server").wait(0.2)
        run.status({name: ABORTED})
    return run.navigate(4, 0, 0)


@pytest.fixture
def results(tmp_path):
    evaluate(troubled().write(tmp_path / "my bag"), out=str(tmp_path / "out"))
    return tmp_path / "out"


def test_a_folders_causes_and_where_they_cluster(results):
    output = navmetrics("explain", results).output
    assert "something went wrong in 3 of 4 episodes" in output
    assert "The planner found no route to the goal: 2 and 3" in output
    assert "near (2.4, 0.0): 2 no_path, 1 goal_tolerance (episodes 1, 2 and 3)" in output
    assert "goal_tolerance" not in navmetrics("explain", results, "--success-radius", 0.3).output


def test_an_episodes_story(results):
    navmetrics("annotate", results, 1, "--exclude", "a test")
    output = navmetrics("explain", results, 2).output
    assert "Episode 2 (" in output
    assert "at 1.5 s the planner found no route to the goal" in output
    assert "my bag' --start-offset 11.500" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    "storage",
    [{}, {"storage": "sqlite3", "definitions": False}, {"split_every": 100, "compression": "file"}],
)
def test_a_clip_scores_as_its_episode(storage, tmp_path):
    bag = troubled(slowdown=3).write(
        tmp_path / "bag", empty_topics=[("/bumper", "std_msgs/msg/Bool")], **storage
    )
    out, clip = tmp_path / "out", tmp_path / "clip.mcap"
    for number, episode in enumerate(evaluate(bag, out=str(out)), 1):
        assert navmetrics("clip", out, number, "--out", clip, "--force").exit_code == 0
        assert [scores(each) for each in evaluate(clip)] == [pytest.approx(scores(episode))]
    with clip.open("rb") as stream:
        found = {c.topic: (schema, c) for schema, c, _ in make_reader(stream).iter_messages()}
    assert b"child_frame_id" in found["/odom"][0].data
    for topic in ("/map", "/tf_static"):
        assert '"durability": 1' in found[topic][1].metadata["offered_qos_profiles"]


def test_both_sides_of_a_preemption(tmp_path):
    run = Scenario().wait(6).goal(4, 0).status({1: EXECUTING}).drive(2, 0).goal(2, 2)
    run.status({1: EXECUTING, 2: EXECUTING}).wait(0.1).status({1: ABORTED, 2: EXECUTING})
    run.drive(2, 2).status({1: ABORTED, 2: SUCCEEDED}).wait(1)
    out = tmp_path / "out"
    for number, episode in enumerate(evaluate(run.write(tmp_path / "bag"), out=str(out)), 1):
        navmetrics("clip", out, number, "--out", tmp_path / f"{number}.mcap")
        decided = [e for e in evaluate(tmp_path / f"{number}.mcap") if e.success is not None]
        assert [scores(each) for each in decided] == [pytest.approx(scores(episode))]


def test_a_recording_that_moved(results, tmp_path):
    moved, clip = (tmp_path / "my bag").rename(tmp_path / "moved"), tmp_path / "clip.mcap"
    assert "--bag" in refusal("clip", results, 2, "--out", clip)
    other = SAMPLE / "office_clean"
    assert "does not hold" in refusal("clip", results, 2, "--out", clip, "--bag", other)
    assert not clip.exists()
    navmetrics("clip", results, 2, "--out", clip, "--bag", moved)
    assert scores(*evaluate(clip)) == pytest.approx(scores(load_results(results)[1]))


def test_a_live_episode_is_found_in_the_folders_own_recordings(results, tmp_path):
    record, clip = results / "episodes.jsonl", tmp_path / "clip.mcap"
    lines = [json.loads(line) | {"recording": None} for line in record.read_text().splitlines()]
    record.write_text("".join(json.dumps(line) + "\n" for line in lines))
    Scenario().wait(7).navigate(9, 1, 0).write(results / "recordings/later")
    assert "--bag" in refusal("clip", results, 2, "--out", clip)
    (tmp_path / "my bag").rename(results / "recordings/earlier")
    navmetrics("clip", results, 2, "--out", clip)
    assert scores(*evaluate(clip)) == pytest.approx(scores(load_results(results)[1]))


def test_nothing_is_overwritten(results, tmp_path):
    (own,) = (tmp_path / "my bag").glob("*.mcap")
    before = own.read_bytes()
    assert "exists already" in refusal("clip", results, 1, "--out", own)
    assert "the recording itself" in refusal("clip", results, 1, "--out", own, "--force")
    assert ".mcap" in refusal("clip", results, 1, "--out", tmp_path / "clip.db3")
    assert own.read_bytes() == before
