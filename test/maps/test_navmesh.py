import json
import math
import pickle
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.scene import OffSurfaceError
from navmetrics_ros.maps.scene_files import load_scene
from support.data import external

SCENES = Path(__file__).parent / "scenes"
BUILDING = SCENES / "building.navmesh"
FIRST_POLYGON = 204 + 12 * struct.unpack_from("<i", BUILDING.read_bytes(), 132)[0]


def plan_m(route):
    return np.hypot(*np.diff(route.points[:, [0, 2]], axis=0).T).sum()


@pytest.mark.parametrize(
    "name",
    [
        "building",
        "terrain",
        "made/terrain_noisy_120m",
        "recast_demo/nav_test",
        "recast_demo/undulating",
    ],
)
def test_every_known_length(name):
    file = external(f"scenes/{name}.navmesh") if "/" in name else SCENES / f"{name}.navmesh"
    scene = load_scene(file)
    queries = json.loads(file.with_suffix(".queries.json").read_text())["queries"]
    assert len(queries) >= 100
    for query in queries:
        route = scene.route(query["start"], query["goal"])
        if not query["reachable"]:
            assert route is None
            continue
        assert plan_m(route) == approx(query["plan_m"], abs=1e-4)
        if "draped_m" in query:
            assert route.length_m == approx(query["draped_m"], abs=1e-3)
        assert query["surface_m"] - 1e-4 <= route.length_m <= 1.05 * query["surface_m"]


@pytest.mark.parametrize("name", ["building", "terrain"])
def test_several_goals_give_the_nearest(name):
    scene = load_scene(SCENES / f"{name}.navmesh")
    queries = json.loads((SCENES / f"{name}.queries.json").read_text())["queries"]
    points = np.array([query["goal"] for query in queries])
    for query in queries[:12]:
        start = query["start"]
        goals = points[np.hypot(*(points - start)[:, [0, 2]].T) > 9]
        singles = [scene.route(start, goal) for goal in goals]
        route = scene.route(start, goals)
        assert plan_m(route) == approx(min(plan_m(each) for each in singles if each))
        assert route.length_m == approx(singles[route.goal_index].length_m)


def test_ends_on_vertices_and_edges():
    scene = load_scene(BUILDING)
    whole = scene.route((8, 0.2, 6), (18, 3.2, 8))
    assert len(whole.points) > 10
    for point in whole.points:
        halves = scene.length((8, 0.2, 6), point), scene.length(point, (18, 3.2, 8))
        assert sum(halves) == approx(whole.length_m, abs=1e-4)


def test_a_camera_stands_on_the_floor_below_it():
    scene = load_scene(BUILDING)
    assert scene.length((8, 1.9, 6), (12, 1.9, 6)) == approx(4)
    assert scene.length((8, 1.9, 6), (8, 0.2, 6)) == approx(0)


def test_an_end_beside_a_wall_stays_on_its_floor_and_the_move_counts():
    route = load_scene(BUILDING).route((8, 3, 6), (8, 3, 9.98))
    assert (route.length_m, route.endpoint_moved) == (approx(3.98, abs=0.01), True)


def test_ends_on_no_surface():
    scene = load_scene(BUILDING)
    for point in (8, 20, 6), (-5, 0, 6), (math.nan, 0, 0), (math.inf, 0, 1e300):
        assert scene.length((8, 0.2, 6), point) is None
        with pytest.raises(OffSurfaceError, match=r"no walkable surface of building.*--up"):
            scene.length(point, (8, 0.2, 6))
    assert scene.length((8, 0.2, 6), []) is None


def test_a_point_needs_no_height_over_a_single_surface():
    scene = load_scene(BUILDING)
    assert scene.length((26, 3), (26, 13)) == approx(10)
    with pytest.raises(NavmetricsError, match="Give three numbers"):
        scene.length((8, 6), (26, 13))


def test_floors():
    scene = load_scene(BUILDING)
    points = [(8, 0.2, 6), (8, 1.6, 6), (8, 3.2, 6), (8, 6.2, 6), (26, 0.2, 3), (99, 3, 99)]
    assert scene.floor_of(points).tolist() == [0, 0, 1, 2, 0, 1]
    for index, floor in enumerate(scene.floors):
        columns, rows = floor.grid.to_cells(scene.to_plan(points[2:5])[:, :2]).astype(int).T
        assert (floor.grid.cells[rows, columns] == 0).tolist() == [True, True, index == 0]
        assert floor.low_m - 1e-3 < 0.2 + 3 * index < floor.high_m + 1e-3


def test_a_scene_is_reused_until_its_file_changes(tmp_path):
    file = Path(shutil.copy(BUILDING, tmp_path / "copy.navmesh"))
    scene = load_scene(file)
    assert load_scene(str(file)) is scene
    assert (scene.id, scene.up) == (load_scene(BUILDING).id, "y")
    ends = (8, 0.2, 6), (8, 3.2, 6)
    assert pickle.loads(pickle.dumps(scene)).length(*ends) == scene.length(*ends)
    shutil.copy(SCENES / "terrain.navmesh", file)
    assert load_scene(file).id != scene.id


def patched(at, kind, value):
    data = bytearray(BUILDING.read_bytes())
    struct.pack_into(kind, data, at, value)
    return data


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a navmesh"),
        (BUILDING.read_bytes()[:150], "cut short"),
        (BUILDING.read_bytes()[:3000], "cut short"),
        (patched(4, "<i", 3), "version 3"),
        (patched(8, "<i", 4), "4 tiles"),
        (patched(128, "<i", 2**30), "damaged"),
        (patched(156, "<i", 1), "off-mesh"),
        (patched(164, "<f", 150), "centimetres"),
        (patched(204, "<f", math.nan), "damaged"),
        (patched(FIRST_POLYGON + 16, "<H", 60), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, data, message):
    (tmp_path / "bad.navmesh").write_bytes(data)
    with pytest.raises(NavmetricsError, match=rf"bad\.navmesh.*{message}"):
        load_scene(tmp_path / "bad.navmesh")


def test_a_navmesh_has_y_up():
    with pytest.raises(NavmetricsError, match="always has y up"):
        load_scene(BUILDING, up="z")
