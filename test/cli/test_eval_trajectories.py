"""`navmetrics eval` on trajectory files."""

import gzip
import json
import shutil
from dataclasses import replace

import pytest
from pytest import approx

from navmetrics_ros import load_results
from support.cli import navmetrics, refusal
from support.scenes import BUILDING, SCENES, episodes_file, runs_of, write_predictions

STEPS = "episode,step,x,y\n1,0,0,0\n1,1,1.5,2\n1,2,3,0\n2,0,0,0\n2,1,0,2.5\n"
GOALS = "episode,x,y,shortest_path_m\n1,3,0,3\n2,0,3.5,3.5\n2,0,9,\n"
POINTNAV = ("--episodes", episodes_file("pointnav"), "--scene", BUILDING, "--preset", "habitat")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def write(here):
    def write(name, content):
        (path := here / name).parent.mkdir(parents=True, exist_ok=True)
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return name

    return write


def scored(*arguments, out="out"):
    result = navmetrics("eval", *arguments, "--out", out)
    assert result.exit_code == 0, result.output
    return load_results(out)


def tum(positions):
    return "# timestamp tx ty tz qx qy qz qw\n" + "".join(
        f"{at} {x} {y} {z} 0 0 0 1\n" for at, (x, y, z) in enumerate(positions)
    )


@pytest.mark.parametrize(("task", "radius"), [("pointnav", 0.2), ("objectnav", 0.1)])
def test_predictions_against_habitats_episodes(here, task, radius):
    runs = runs_of(task)
    file = write_predictions(here / "predictions.json", runs)
    episodes = scored(
        file, *POINTNAV, "--episodes", episodes_file(task), "--success-radius", radius
    )
    assert [e.spl for e in episodes] == approx([r["optimum"]["spl"] for r in runs], abs=0.02)
    assert episodes[1].labels == {"episode": "1", "route": "building/1", "scene": "building"}
    assert navmetrics("report", "out").exit_code == 0


def test_tum_files_are_named_after_their_episodes_even_if_they_are_alike(write):
    for name in "01":
        write(f"logs/a/{name}.tum", tum(runs_of("pointnav")[0]["positions"]))
    episodes = scored("logs", *POINTNAV, "--path-labels", "{agent}/{file}")
    assert [(e.labels["episode"], e.labels["agent"], e.spl, e.duration_s) for e in episodes] == [
        ("0", "a", 1, 58),
        ("1", "a", 1, 58),
    ]


@pytest.mark.parametrize(
    ("steps", "goals"),
    [
        (STEPS, GOALS),
        (STEPS, GOALS.replace("_m\n", "_m\n-,m,m,m\n")),
        (STEPS.replace("x,y\n", "x,y,z,stop\n-,-,m,[m],,\n"), GOALS.replace("9,", "1\xa0900,")),
        ("# " + STEPS.replace(",", "  "), GOALS),
        ("\ufeff" + STEPS.replace("\n", "\r\n\r\n"), "My goals\n\n" + GOALS + ",,,\n"),
        (STEPS.replace(",", ";").replace(".", ","), GOALS.replace(",", "\t")),
        (STEPS.replace("episode,step,x,y", "Episode ID, Step, position.x, Y (m)"), GOALS),
        ("episode,step,x,y\n1,2,3,0\n2,0,0,0\n1,0,0,0\n2,1,0,2.5\n1,1,1.5,2\n", GOALS),
        (
            STEPS,
            "id,start_x,Goal X [cm],goal_y_mm,geodesic_distance\n01,0,300,0,3\n2.0,0,0,3500,3.5",
        ),
    ],
)
def test_tables_as_people_save_them(write, steps, goals):
    episodes = scored(write("steps.csv", steps), "--episodes", write("goals.csv", goals))
    assert [(e.ne_m, e.path_length_m, e.shortest_path_m, e.spl) for e in episodes] == [
        (0, 5, 3, 0.6),
        (1, 2.5, 3.5, 0),
    ]


def test_a_tum_comment_that_names_x_and_y_shifts_no_column(write):
    file = write("a.txt", "# robot one: t x y z\n" + tum([(0, 0, 0), (3, 4, 0)]))
    assert [(e.final, e.ne_m) for e in scored(file, "--goal", 3, 4)] == [((3, 4, None), 0)]


def test_rxr_lines_name_instructions_and_take_the_ground_truth_as_reference(write):
    path = [[0, 0, 0], [3, 0, 0], [3, 0, 4]]
    episode = {"episode_id": 7, "instruction": {"instruction_id": "90"}, "start_position": path[0]}
    episode |= {"goals": [{"position": path[-1]}], "reference_path": path[::2]}
    files = write("p.jsonl", {"instruction_id": 90, "path": path}), "--episodes"
    files += (write("val.json.gz", {"episodes": [episode]}),)
    (sparse,) = scored(*files)
    truth = write("val_gt.json.gz", {"7": {"locations": path, "actions": []}})
    (dense,) = scored(*files, "--reference", truth, out="dense")
    assert (sparse.spl, dense.spl, dense.ndtw) == approx((5 / 7, 1, 1))


@pytest.mark.parametrize(
    ("given", "length_m"),
    [({"info": {"geodesic_distance": 4}}, 4), ({"geodesic_distance": "4.5"}, 4.5), ({}, None)],
)
def test_l_from_the_episode_file(write, given, length_m):
    episodes = {"episodes": [{"episode_id": 1, "goals": [{"position": [3, 0, 0]}], **given}]}
    (episode,) = scored(write("1.tum", tum([(0, 0, 0)])), "--episodes", write("e.json", episodes))
    assert episode.shortest_path_m == length_m


def test_a_split_over_scenes_takes_a_folder_of_scenes(write, here):
    for scene, start in ("building", [4, 0.2, 8]), ("terrain", [2, 0.2, 2]):
        episode = {"episode_id": "0", "scene_id": f"data/{scene}.glb", "start_position": start}
        episode["goals"] = [{"position": [start[0] + 2, *start[1:]]}]
        write(f"val/content/{scene}.json.gz", {"episodes": [episode]})
    steps = "scene,episode,x,y,z\nterrain,0,2,.2,2\nterrain,0,4,.2,2\n"
    files = write("s.csv", steps + "building,0,4,.2,8\nbuilding,0,6,.2,8\n"), "--episodes"
    files += (write("val/val.json.gz", {"episodes": []}),)
    assert "is in the scene terrain" in refusal("eval", *files, "--scene", BUILDING, "--out", "no")
    one, other = scored(*files, "--scene", SCENES)
    assert (one.shortest_path_m, other.shortest_path_m) == approx((2, 2), abs=0.01)
    assert (one.labels["route"], one.map_id != other.map_id) == ("terrain/0", True)


def test_workers_and_a_cluster_give_the_same_record(here):
    runs = [run | {"trial": trial} for trial in range(9) for run in runs_of("pointnav")]
    rows = [
        f"{r['episode_id']},{r['trial']},{x},{y},{z}" for r in runs for x, y, z in r["positions"]
    ]
    (here / "steps.csv").write_text("\n".join(["episode,trial,x,y,z", *rows]))
    arguments = "steps.csv", *POINTNAV[:4]
    alone = scored(*arguments)
    assert len(alone) == 72
    assert scored(*arguments, "--jobs", 2, out="jobs") == alone
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert scored(*arguments, "--scheduler", cluster.scheduler_address, out="dask") == alone


def test_files_are_resumed_told_from_copies_and_scored_again_like_bags(write):
    goals = "--episodes", write("goals.csv", GOALS)
    (first,) = scored(write("steps.csv", STEPS.partition("2,0,0,0")[0]), *goals)
    assert navmetrics("annotate", "out", "1", "--note", "slow").exit_code == 0
    grown = scored(write("steps.csv", STEPS), *goals)
    assert (len(grown), grown[0]) == (2, replace(first, note="slow"))
    shutil.copy("steps.csv", "copy.csv")
    assert scored("steps.csv", "copy.csv", *goals) == grown
    write("goals.csv", GOALS.replace("3,0,3", "3,0,4"))
    assert "scored with goals" in refusal("eval", "steps.csv", *goals, "--out", "out")
    again = scored("steps.csv", *goals, "--rescore")
    assert [(e.episode_id, e.note) for e in again] == [(e.episode_id, e.note) for e in grown]
    assert again[0].spl == 0.8


def test_episodes_with_no_trajectory_are_counted(write, caplog):
    file = write("3.tum", tum(runs_of("pointnav")[3]["positions"]))
    assert (
        "7 of the 8 episodes"
        in navmetrics("eval", file, *POINTNAV, "--out", "o").output + caplog.text
    )


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.csv", STEPS, (), "Episode 1 has no goal"),
        ("a.csv", STEPS.replace("1.5", "nan"), ("--goal", 0, 0), "On line 3, x is 'nan'"),
        ("a.csv", STEPS + "2,0,1,1\n", ("--goal", 0, 0), "Line 7 repeats a step"),
        ("a.csv", "id,x,y\n1,0,0\n2,1,0\n", ("--goal", 0, 0), "an episode id of its own"),
        ("a.csv", "ep,x,y\n1,0,0\n2,1,0\n1,0,0\n", ("--goal", 0, 0), "rows lie apart"),
        ("a.csv", 'x,y\n"1,250",0\n', ("--goal", 0, 0), "read two ways"),
        ("a.csv", "0,0\n1,0\n", ("--goal", 0, 0), "No header names the columns x and y"),
        ("a.csv", "t,x,y\n1700000000000,0,0\n", ("--goal", 0, 0), "in seconds"),
        ("a.csv", "x,y,z_m\nm,m,cm\n0,0,0\n", ("--goal", 0, 0), "cm does not fit the column z_m"),
        ("a.tum", "", ("--goal", 0, 0), "no trajectory"),
        ("a.json", '{"1": [', ("--goal", 0, 0), "not JSON"),
        ("a.json", {"1": [{"pos": [0, 0]}]}, ("--goal", 0, 0), "lacks 'position'"),
        ("99.tum", tum([(8, 0.2, 6)]), POINTNAV, "The episode id '99' is not in"),
        ("2.tum", tum([(8, 0.2, 6)]), POINTNAV, "4.5 m from its start_position"),
        ("0.tum", tum([(8, 30, 6)]), POINTNAV, "give it with --up"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(write, here, name, content, options, cause):
    assert cause in " ".join(refusal("eval", write(name, content), *options, "--out", "o").split())
    assert load_results("o") == []


def test_a_mesh_in_centimetres_is_named(write):
    pytest.importorskip("trimesh")
    mesh = write("big.obj", "v 0 0 0\nv 3000 0 0\nv 3000 2400 0\nv 0 2400 0\nf 1 2 3 4\n")
    message = refusal("eval", write("a.csv", STEPS), "--goal", 1, 1, "--scene", mesh, "--out", "o")
    assert "centimetres" in message
