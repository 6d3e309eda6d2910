import json
import math
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.scene import TO_PLAN, OffSurfaceError
from navmetrics_ros.maps.scene_files import load_scene
from support.data import external

trimesh = pytest.importorskip("trimesh")

SCENES = Path(__file__).parent / "scenes"
CLOSED = json.loads((SCENES / "closed_form.json").read_text())


@cache
def made(name):
    return trimesh.load(SCENES / f"{name}.obj", process=False)


@pytest.fixture
def prepared(tmp_path):
    def prepare(*meshes, suffix=".ply", **options):
        trimesh.util.concatenate(meshes).export(tmp_path / f"scene{suffix}")
        return load_scene(tmp_path / f"scene{suffix}", **options)

    return prepare


def box(x0, x1, y0, y1, z0, z1):
    return trimesh.creation.box(bounds=[(x0, y0, z0), (x1, y1, z1)])


def sheet(xs, ys, zs):
    """A surface through three arrays of one shape."""
    index = np.arange(xs.size).reshape(xs.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    faces = np.stack([a, b, c, b, d, c], axis=-1).reshape(-1, 3)
    return trimesh.Trimesh(np.stack([xs, ys, zs], axis=-1).reshape(-1, 3), faces, process=False)


def assert_closed_forms(prepare, name, moved):
    for agent, robot in CLOSED["agents"].items():
        scene = prepare(
            robot_radius=robot["radius"],
            robot_height=robot["height"],
            max_step=robot["max_step"],
            max_slope_deg=robot["max_slope_deg"],
        )
        queries = [q for q in CLOSED["queries"] if (q["scene"], q["agent"]) == (name, agent)]
        assert queries
        for query in queries:
            route = scene.route(moved(query["start"]), moved(query["goals"]))
            assert bool(route) == query["reachable"], query["name"]
            if route:
                allowed_m = 0.03 * query["surface_m"] + 0.05
                assert route.length_m == approx(query["surface_m"], abs=allowed_m), query["name"]
                assert route.goal_index == query.get("nearest_goal", 0)


@pytest.mark.parametrize("name", ["building", "terrain"])
@pytest.mark.parametrize(
    ("up", "degrees", "shift_m"), [("y", 0, 0), ("z", 0, 0), ("z", 31, 3000), ("-y", 45, -7.01)]
)
def test_the_closed_forms(prepared, name, up, degrees, shift_m):
    turn = TO_PLAN["y"] @ Rotation.from_euler("z", degrees, degrees=True).as_matrix()

    def moved(points):
        return np.array(points) @ turn @ TO_PLAN[up].T + shift_m

    mesh = trimesh.Trimesh(moved(made(name).vertices), made(name).faces, process=False)
    assert_closed_forms(lambda **robot: prepared(mesh, suffix=".obj", up=up, **robot), name, moved)


def test_noise_adds_neither_length_nor_obstacles(prepared):
    xs, ys = np.meshgrid(np.arange(0, 8, 0.03), np.arange(0, 3, 0.03))
    zs = 0.2 * np.maximum(xs - 4, 0) + np.random.default_rng(0).normal(0, 0.004, xs.shape)
    scene = prepared(sheet(xs, ys, zs), robot_radius=0.25, max_step=0.05, max_slope_deg=20)
    assert scene.length((1, 1.5, 0), (7, 1.5, 0.6)) == approx(3 + math.hypot(3, 0.6), abs=0.01)


@pytest.mark.parametrize(("degrees", "is_climbed"), [(18, True), (22, False)])
def test_the_slope_limit(prepared, degrees, is_climbed):
    xs, ys = np.meshgrid([0.0, 2, 4, 6], [0.0, 2])
    zs = (xs.clip(2, 4) - 2) * math.tan(math.radians(degrees))
    scene = prepared(sheet(xs, ys, zs), max_step=0, max_slope_deg=20)
    assert bool(scene.route((1, 1, 0), (5, 1, zs.max()))) == is_climbed


@pytest.mark.parametrize(("step_m", "is_climbed"), [(0.2, True), (0.21, False)])
def test_the_step_limit(prepared, step_m, is_climbed):
    scene = prepared(box(0, 4, 0, 2, -1, 0), box(2, 4, 0, 2, 0, step_m))
    assert bool(scene.route((1, 1, 0), (3, 1, step_m))) == is_climbed


def test_thin_things_block_and_thin_cracks_do_not(prepared):
    tiles = [box(0.5 * n, 0.5 * n + 0.48, 0, 0.5, -0.1, 0) for n in range(8)]
    ends = (0.3, 0.25, 0), (3.7, 0.25, 0)
    assert prepared(*tiles).length(*ends) == approx(3.4)
    assert prepared(*tiles[:3], *tiles[4:]).length(*ends) is None
    pole, wire = box(2.2, 2.205, 0.25, 0.255, 0, 2), box(2.2, 2.205, 0, 0.5, 1, 1.005)
    assert prepared(*tiles, robot_radius=0.2).length(*ends) == approx(3.4)
    assert prepared(*tiles, pole, robot_radius=0.2).length(*ends) is None
    assert prepared(*tiles, wire).length(*ends) is None
    assert prepared(*tiles, wire, robot_height=0.9).length(*ends) == approx(3.4)


@pytest.mark.parametrize("radius_m", [0.1, 0.18, 0.25])
@pytest.mark.parametrize("angle", [0, 0.3, math.pi / 4])
def test_a_gap_is_judged_to_within_eight_centimetres(prepared, radius_m, angle):
    turn = trimesh.transformations.rotation_matrix(angle, (0, 0, 1))
    ends = trimesh.transform_points([(0.5, 1, 0), (1.6, 1, 0)], turn)
    for spare_m in -0.08, 0.08:
        far_side = box(1, 1.2, 0.6 + 2 * radius_m + spare_m, 3, 0, 2)
        parts = box(0, 2, 0, 2, -0.1, 0), box(1, 1.2, -1, 0.6, 0, 2), far_side
        scene = prepared(*(part.apply_transform(turn) for part in parts), robot_radius=radius_m)
        assert bool(scene.route(*ends)) == (spare_m > 0)


def test_scanned_stairs_with_holes_are_an_incline(prepared):
    xs, ys = np.meshgrid(np.arange(0, 5, 0.02), np.arange(0, 1, 0.02))
    random = np.random.default_rng(0)
    stairs = sheet(xs, ys, (xs // 0.28 - 3).clip(0, 10) * 0.17 + random.normal(0, 0.003, xs.shape))
    stairs.update_faces(random.random(len(stairs.faces)) > 0.01)
    expected_m = 1.4 + math.hypot(2.8, 1.7)
    assert prepared(stairs).length((0.4, 0.5, 0), (4.6, 0.5, 1.7)) == approx(expected_m, rel=0.01)


def test_a_sloping_wall_blocks_only_where_it_is(prepared):
    gable = trimesh.Trimesh([(0, 2, 0), (8, 2, 0), (8, 2, 0.8)], [(0, 1, 2)])
    scene = prepared(box(0, 8, 0, 4, -1, 0), gable)
    assert scene.length((1, 1, 0), (1, 3, 0)) == approx(2)
    assert scene.length((6, 1, 0), (6, 3, 0)) == approx(2 * math.hypot(4.1, 1), abs=0.15)


def test_a_spiral_ramp_is_followed_round_every_turn(prepared):
    angles, radii = np.meshgrid(np.linspace(-0.5, 6 * math.pi + 0.5, 400), [2.0, 4.0])
    ramp = sheet(radii * np.cos(angles), radii * np.sin(angles), angles * 2.5 / (2 * math.pi))
    scene = prepared(ramp, robot_radius=0.2)
    expected_m = math.hypot(6 * math.pi * 2.2, 7.5)
    assert scene.length((2.2, 0, 0), (2.2, 0, 7.5)) == approx(expected_m, rel=0.015)
    assert len(set(scene.floor_of([(3, 0, 2.5 * turn) for turn in range(4)]))) == 4
    copy = pickle.loads(pickle.dumps(scene))
    assert copy.length((3, 0, 0), (3, 0, 5)) == scene.length((3, 0, 0), (3, 0, 5))


def test_agrees_with_recasts_navmesh_of_the_same_mesh():
    folder = external("scenes/recast_demo")
    scene = load_scene(folder / "nav_test.obj", up="y")
    queries = json.loads((folder / "nav_test.queries.json").read_text())["queries"]
    ratios = [
        (scene.length(query["start"], query["goal"]) or math.inf) / query["draped_m"]
        for query in queries
        if query["reachable"]
    ]
    assert np.quantile(abs(np.log(ratios)), 0.9) < 0.02


def test_the_id_follows_the_robot_and_the_axis():
    options = [{"up": "y"}, {"up": "-y"}, {"up": "y", "robot_radius": 0.2}, {"up": "y"}]
    ids = [load_scene(SCENES / "terrain.obj", **each).id for each in options]
    assert len(set(ids)) == 3
    assert ids[0] == ids[3]


def test_the_wrong_axis_is_suggested_as_the_cause():
    with pytest.raises(OffSurfaceError, match=r"with z up.*--up"):
        load_scene(SCENES / "building.obj").length((26, 0, 12), (26, 0, 20))


@pytest.mark.parametrize(("scale", "message"), [(100, "centimetres"), (0.001, "is in metres")])
def test_other_units_are_refused(prepared, scale, message):
    with pytest.raises(NavmetricsError, match=message):
        prepared(box(0, 4, 0, 3, -0.1, 0).apply_scale(scale))


@pytest.mark.parametrize(
    "option",
    [
        {"robot_radius": -1},
        {"robot_height": 150},
        {"max_step": math.nan},
        {"max_slope_deg": 90},
        {"up": "w"},
    ],
)
def test_impossible_options_are_named(option):
    with pytest.raises(NavmetricsError, match=f"^{next(iter(option))} is"):
        load_scene(SCENES / "terrain.obj", **option)
