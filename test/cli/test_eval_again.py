"""Each trial is in a folder once, whatever is scored into it and however often."""

import json
import random
import shutil
from dataclasses import replace

import pytest

from navmetrics_ros import evaluate, load_results
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.pipeline.evaluate import score_recording
from navmetrics_ros.results.folder import ResultsFolder
from support import messages as m
from support.cli import navmetrics, refusal
from support.data import ROOT, SAMPLE
from support.records import edit_lines, save_rows, table_rows
from support.scenario import Scenario


def run(*, via=(1, 0), end=(2, 0), status=True, **options):
    """Two goals, on a clock that starts at the same instant each time."""
    robot = Scenario(grid=False, **options)
    for name, goal, points in ((1, (2, 0), (via, end)), (2, (2, 2), ((2, 2),))):
        robot.wait(1).goal(*goal)
        if status:
            robot.status({name: 2})
        for point in points:
            robot.drive(*point)
        if status:
            robot.status({name: 4})
        robot.wait(4)
    return robot


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def bag(tmp_path):
    return run(end=(1.75, 0)).write(tmp_path / "bag")


def score(*arguments):
    result = navmetrics("eval", *arguments)
    assert result.exit_code == 0, result.output
    return result.output


def as_released(out, *, shift_s=0.0, other_ids=False):
    """Make the folder as release 0.1.0 would have written it, with its own borders and ids."""

    def renamed(line):
        return line | {"episode_id": line["episode_id"][:-3] + "old"} if other_ids else line

    def recording(line):
        line.pop("listed", None)
        return line | {"settings": line["settings"] | defaults}

    defaults = {"robot_radius": 0.22, "max_speed": 2.0}
    (out / "origins.jsonl").unlink(missing_ok=True)
    edit_lines(out / "recordings.jsonl", recording)
    edit_lines(out / "settings.jsonl", lambda line: line | defaults)
    edit_lines(out / "trajectories.jsonl", renamed)
    edit_lines(
        out / "episodes.jsonl",
        lambda line: renamed(line) | defaults | {"duration_s": line["duration_s"] + shift_s},
    )


def store_live(bag, out, **changes):
    for batch in score_recording(bag, Settings()):
        live = [replace(s, episode=replace(s.episode, source=None, **changes)) for s in batch]
        ResultsFolder(out).add(live, Settings())


@pytest.mark.parametrize("status", [True, False])
@pytest.mark.parametrize("change", [{"via": (1, 0.02)}, {"end": (1.97, 0)}, {"via": (1, 1)}])
def test_simulations_that_differ_a_little_are_both_stored(tmp_path, out, change, status):
    for name, options in (("a", {}), ("b", change)):
        score(run(status=status, **options).write(tmp_path / name / "bag"), "--out", out)
    assert len(load_results(out)) == 4


@pytest.mark.parametrize("jobs", [1, 2])
def test_simulations_that_part_only_in_their_last_episode_are_both_stored_whole(
    tmp_path, out, jobs
):
    for name, y in (("a", 0), ("b", 0.02)):
        run().navigate(3, 0, 0, stop_at=(0, y)).write(tmp_path / "bags" / name)
    score(tmp_path / "bags", "--out", out, "--jobs", jobs)
    assert [each.source for each in load_results(out)] == list("aaabbb")


def test_simulations_that_differ_only_by_labels_are_both_stored(tmp_path, out):
    for name, slowdown in (("navfn", 1), ("smac", 2)):
        run(slowdown=slowdown).write(tmp_path / "bags" / name)
    score(tmp_path / "bags", "--out", out, "--path-labels", "{planner}")
    assert [e.labels["planner"] for e in load_results(out)] == ["navfn", "navfn", "smac", "smac"]


def test_identical_drives_that_were_recorded_at_other_times_are_both_stored(tmp_path, out):
    for slowdown in (1, 2):
        score(run(status=False, slowdown=slowdown).write(tmp_path / f"{slowdown}"), "--out", out)
    assert len(load_results(out)) == 4


@pytest.mark.parametrize("status", [True, False])
def test_identical_drives_with_other_incidents_are_both_stored(tmp_path, out, status):
    for name in ("clear", "bumped"):
        robot = Scenario(grid=False).wait(1).goal(2, 0).status({1: 2}).drive(1, 0)
        robot.say("/bumper", m.boolean(name == "bumped")).drive(2, 0).status({1: 4}).wait(1)
        if name == "bumped" and not status:
            robot.messages = [each for each in robot.messages if "status" not in each[1]]
        score(robot.wait(4).write(tmp_path / name), "--out", out)
    assert [each.collisions for each in load_results(out)] == [0, 1]


def test_two_robots_that_drive_alike_are_both_stored(tmp_path, out):
    bag = run(namespace="/r1").write(tmp_path / "bag", run(namespace="/r2"))
    for name in ("r1", "r2"):
        score(bag, "--out", out, "--namespace", name)
    assert len(load_results(out)) == 4


def test_a_copy_and_a_conversion_add_nothing_and_say_so(bag, tmp_path, out):
    score(bag, "--out", out)
    copy = shutil.copytree(bag, tmp_path / "copy")
    assert f"same recording as {bag}" in score(copy, "--out", out)
    output = score(run(end=(1.75, 0)).write(tmp_path / "db3", storage="sqlite3"), "--out", out)
    assert "2 duplicates skipped, stored already from bag" in output
    assert len(load_results(out)) == 2


@pytest.mark.parametrize("status", [True, False])
@pytest.mark.parametrize("live_first", [True, False])
def test_a_live_run_and_its_recording_count_once(tmp_path, out, status, live_first):
    heard, recorded = run().write(tmp_path / "a"), run(status=status).write(tmp_path / "b")
    if live_first:
        store_live(heard, out, labels={"planner": "navfn"})
    output = score(recorded, "--out", out)
    store_live(heard, out, labels={"planner": "navfn"})
    assert ("from a live run" in output) == live_first
    assert len(load_results(out)) == 2
    score(run(status=status, via=(1, 0.1)).write(tmp_path / "c"), "--out", out)
    assert sum(each.goal[:2] == (2, 0) for each in load_results(out)) == 2


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("damage", ["deleted", "torn", "edited"])
def test_a_lost_line_is_restored_in_its_place_with_its_annotation(bag, out, damage, released):
    score(bag, "--out", out)
    if released:
        as_released(out, shift_s=0.3, other_ids=True)
    navmetrics("annotate", out, 1, "--ne", "12cm")
    before = [(each.episode_id, each.ne_m) for each in load_results(out)]
    first, second = (out / "episodes.jsonl").read_text().splitlines(keepends=True)
    left = {"deleted": "", "torn": first[:90] + "\n", "edited": first.replace("false", '"no"')}
    (out / "episodes.jsonl").write_text(left[damage] + second)
    assert "1 lost episode restored" in score(bag, "--out", out)
    assert [(each.episode_id, each.ne_m) for each in load_results(out)] == before
    assert "scored already" in score(bag, "--out", out)


def test_the_id_of_a_lost_line_goes_to_no_other_trial(bag, tmp_path, out):
    score(bag, "--out", out)
    navmetrics("annotate", out, 1, "--note", "first")
    (out / "episodes.jsonl").write_text("")
    score(run(via=(1, 1)).write(tmp_path / "other"), "--out", out)
    assert [each.note for each in load_results(out)] == [None, None]
    score(bag, "--out", out)
    assert [each.source for each in load_results(out) if each.note] == ["bag"]


def test_a_released_folder_takes_new_episodes_and_no_duplicate(tmp_path, out):
    bag = run(status=False).write(tmp_path / "bag")
    score(bag, "--out", out)
    as_released(out, shift_s=0.4, other_ids=True)
    assert "scored already" in score(bag, "--out", out)
    assert [e.episode_id for e in evaluate(bag, out=out)] == [
        e.episode_id for e in load_results(out)
    ]
    score(run(t=500).write(tmp_path / "later"), "--out", out)
    assert len(load_results(out)) == 4


def test_a_split_that_the_release_scored_alone_is_not_stored_again_with_its_recording(out):
    bag = ROOT / "test/recordings/situations/lyrical_split_names/bag"
    score(min(bag.glob("*.mcap")), "--out", out)
    edit_lines(out / "episodes.jsonl", lambda line: line | {"duration_s": 7.8})
    as_released(out, other_ids=True)
    (part,) = load_results(out)
    score(bag, "--out", out)
    assert load_results(out) == [part]
    score(bag, "--out", out, "--rescore")
    (whole,) = load_results(out)
    assert (whole.episode_id, whole.success) == (part.episode_id, True)


@pytest.mark.parametrize("way", ["eval", "evaluate", "rescore"])
@pytest.mark.parametrize("namesakes", [False, True])
def test_a_folder_that_the_release_wrote_counts_its_bags_once(bag, out, way, namesakes):
    """Release 0.1.0 scored the two sample bags into it, and put a tape on episode 11."""
    shutil.copytree(ROOT / "test/results/format_1_sample", out)
    if namesakes:  # Then only goal ids tell whose an episode is, as its track was drawn otherwise.
        edit_lines(out / "recordings.jsonl", lambda line: line | {"path": "bag"})
        edit_lines(out / "episodes.jsonl", lambda line: line | {"source": "bag"})
        edit_lines(
            out / "trajectories.jsonl",
            lambda line: line | {"driven": [[t, x + 0.03, y] for t, x, y in line["driven"]]},
        )
    before, bags = load_results(out), [SAMPLE / "office_rough", SAMPLE / "office_clean"]
    lines = map(json.loads, (out / "episodes.jsonl").read_text().splitlines())
    read = (json.loads(json.dumps(each.to_dict())) for each in before)
    whole = [one.items() >= line.items() for one, line in zip(read, lines, strict=True)]
    assert whole == [number != 11 for number in range(1, 17)]
    if way == "evaluate":
        for each in bags:
            evaluate(each, out=out)
    else:
        score(*bags, "--out", out, *["--rescore"] * (way == "rescore"))
    score(bag, "--out", out)
    after = load_results(out)
    assert [e.episode_id for e in after[:-2]] == [e.episode_id for e in before]
    assert (after[10].ne_m, after[10].note, len(table_rows(out))) == (0.12, "tape", 18)


def test_a_random_goal_id_outranks_the_times_that_the_release_gave(out):
    shutil.copytree(ROOT / "test/results/format_1_sample", out)
    edit_lines(
        out / "episodes.jsonl",
        lambda line: line | {"start_time": line["start_time"] + 2, "duration_s": 0.5},
    )
    evaluate(SAMPLE / "office_rough", out=out)
    assert len(load_results(out)) == 16


def test_rescoring_joins_what_the_release_stored_from_two_recorders(tmp_path, out):
    bags = [run(status=status).write(tmp_path / f"{status}") for status in (True, False)]
    for each, folder in zip(bags, (out, tmp_path / "other"), strict=True):
        score(each, "--out", folder)
    for name in ("episodes.jsonl", "trajectories.jsonl", "recordings.jsonl"):
        (out / name).write_text((out / name).read_text() + (tmp_path / "other" / name).read_text())
    as_released(out)
    before = load_results(out)
    assert "Episodes withdrawn: 2" in score(*bags, "--out", out, "--rescore")
    assert [e.episode_id for e in load_results(out)] == [e.episode_id for e in before[:2]]


def test_rescoring_changes_the_rules_and_keeps_annotations_labels_and_the_record(bag, out):
    score(bag, "--out", out, "--label", "planner=navfn")
    navmetrics("annotate", out, 2, "--ne", "45cm")
    before, rows = load_results(out), table_rows(out)
    assert "--rescore" in refusal("eval", bag, "--out", out, "--success-radius", 0.3)
    assert "scored again: 2" in score(bag, "--out", out, "--rescore", "--success-radius", 0.3)
    assert [(e.success_radius, e.success, e.labels) for e in load_results(out)] == [
        (0.3, success, {"planner": "navfn"}) for success in (True, False)
    ]
    assert load_results(out / "earlier/1") == before
    assert "scored already" in score(
        bag, "--out", out, "--success-radius", 0.3, "--label", "planner=navfn"
    )
    assert "success_radius 0.3, not 0.2" in refusal("eval", bag, "--out", out)
    rows[0]["note"] = "from a copy of before"
    navmetrics("annotate", out, "--csv", save_rows(out, rows))
    assert load_results(out)[0].note == rows[0]["note"]


def test_rescoring_never_mixes_rules(bag, tmp_path, out):
    score(bag, run(t=500).write(tmp_path / "later"), "--out", out)
    before = load_results(out)
    message = refusal("eval", bag, "--out", out, "--rescore", "--timeout", 60)
    assert "2 episodes" in message
    assert "(from later)" in message
    assert load_results(out) == before


def test_annotations_follow_their_trials_when_ids_and_borders_change(tmp_path, out):
    """The bags have one name and one clock, and come in another order."""
    bags = [run(status=False, via=(1, y)).write(tmp_path / f"{y}/bag") for y in (0, 0.1, 1)]
    score(*bags, "--out", out, "--rest-timeout", 20)
    as_released(out, shift_s=0.3, other_ids=True)
    for number, episode in enumerate(load_results(out), 1):
        navmetrics("annotate", out, number, "--note", repr(episode.path_length_m))
    count = len(load_results(out))
    score(*random.Random(0).sample(bags, 3), "--out", out, "--rescore")
    assert [e.note for e in load_results(out)] == [repr(e.path_length_m) for e in load_results(out)]
    assert len(load_results(out)) == count


def test_namesakes_whose_borders_moved_far_are_rescored_together(tmp_path, out):
    bags = [run(via=(1, y)).write(tmp_path / f"{y}/bag") for y in (0, 1)]
    score(*bags, "--out", out)
    as_released(out, shift_s=2.0)
    before = load_results(out)
    evaluate(bags[0], out=out)
    assert f"Give {bags[1]} along" in refusal("eval", bags[0], "--out", out, "--rescore")
    assert load_results(out) == before
    score(*bags, "--out", out, "--rescore")
    assert [each.duration_s + 2 for each in load_results(out)] == [e.duration_s for e in before]


def test_namesakes_on_the_wall_clock_keep_annotations_however_borders_move(tmp_path, out):
    bags = [run(t=1.7e9 + 100 * n).write(tmp_path / f"{n}/bag") for n in (0, 1)]
    score(*bags, "--out", out)
    as_released(out, shift_s=2.0, other_ids=True)
    navmetrics("annotate", out, 3, "--note", "third")
    score(bags[1], "--out", out, "--rescore")
    assert [each.note for each in load_results(out)] == [None, None, "third", None]


def test_an_annotation_of_trials_that_were_taken_for_one_goes_to_none(bag, out):
    score(bag, "--out", out, "--goal", 2, 2)
    navmetrics("annotate", out, 1, "--ne", "45cm")
    output = score(bag, "--out", out, "--rescore")
    assert "annotation applies no more" in output
    assert "ne_m 0.45" in output
    assert [each.pose_source for each in load_results(out)] == ["tf", "tf"]
    assert load_results(out / "earlier/1")[0].ne_m == 0.45


def test_rescoring_a_live_run_from_its_recording(tmp_path, out):
    store_live(run().write(tmp_path / "a"), out, labels={"planner": "navfn"})
    navmetrics("annotate", out, 1, "--note", "first")
    score(run(status=False).write(tmp_path / "b"), "--out", out, "--rescore", "--timeout", 60)
    assert [(e.note, e.timeout, e.labels) for e in load_results(out)] == [
        (note, 60, {"planner": "navfn"}) for note in ("first", None)
    ]
