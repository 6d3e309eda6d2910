import hashlib
import json

import numpy as np
import pytest
from PIL import Image

from navmetrics_ros import NavmetricsError, load_map
from navmetrics_ros.maps.files import save_map
from navmetrics_ros.maps.grid import Grid
from support.data import SAMPLE, external


def written(folder, pixels, **changes):
    Image.fromarray(np.array(pixels, np.uint8)).save(folder / "map.png")
    fields = {"image": "map.png", "resolution": 1, "origin": "[0, 0, 0]", "negate": 0}
    fields |= {"occupied_thresh": 0.65, "free_thresh": 0.196, **changes}
    (folder / "map.yaml").write_text("".join(f"{key}: {value}\n" for key, value in fields.items()))
    return folder / "map.yaml"


def test_every_map_loads_as_in_map_server():
    for name, case in json.loads(external("maps/map_server.json").read_text()).items():
        cells = load_map(external("maps") / case["yaml"]).cells
        assert cells.shape == (case["height"], case["width"]), name
        assert hashlib.sha256(cells.tobytes()).hexdigest() == case["sha256"], name


@pytest.mark.parametrize(("free", "cells"), [(0.25, [100, 0, 0]), (0.196, [100, -1, 0])])
def test_the_grey_of_unknown(tmp_path, caplog, free, cells):
    assert load_map(written(tmp_path, [[0, 205, 254]], free_thresh=free)).cells.tolist() == [cells]
    assert ("0.196" in caplog.text) == (free == 0.25)


def test_alpha(tmp_path):
    path = written(tmp_path, [[[0, 0, 0, 255], [0, 0, 0, 254]]], occupied_thresh=0.9)
    assert load_map(path).cells.tolist() == [[100, -1]]


def test_raw(tmp_path):
    path = written(tmp_path, [[0, 50, 100, 101, 255]], mode="raw")
    assert load_map(path).cells.tolist() == [[0, 50, 100, -1, -1]]


def test_a_yaw_is_ignored_as_in_nav2(tmp_path, caplog):
    grid = load_map(written(tmp_path, [[254, 254, 0]], origin="[0, 0, 1.5708]"))
    assert grid.to_metres(np.argwhere(grid.cells == 100)[:, ::-1] + 0.5).tolist() == [[2.5, 0.5]]
    assert "yaw" in caplog.text


@pytest.mark.parametrize("image", ["/home/robot/maps/map.png", r"C:\maps\map.png"])
def test_an_image_path_from_another_machine(tmp_path, image):
    assert load_map(written(tmp_path, [[0]], image=image)).cells.tolist() == [[100]]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"origin": "[0, 0, -nan]"}, "in origin"),
        ({"origin": "[0, 0]"}, "as origin"),
        ({"resolution": "0,05"}, "decimal point"),
        ({"resolution": 0}, "resolution of 0"),
        ({"negate": ""}, "has no negate"),
        ({"mode": "ternary"}, "one of trinary"),
        ({"occupied_thresh": 65}, "fractions"),
        ({"image": "other.png"}, "not there"),
        ({"image": "map.yaml"}, "Cannot read the map image"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, changes, cause):
    with pytest.raises(NavmetricsError, match=cause):
        load_map(written(tmp_path, [[0]], **changes))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"P5 11000 11000 255 ", "over the limit"),
        (b"P5 99999 99999 255 ", "over the limit"),
        (b"P5 9 9 255 ab", "Cannot read"),
        (b"P2 9 9 255 1 2", "Cannot read"),
    ],
)
def test_a_huge_or_cut_image(tmp_path, data, cause):
    (tmp_path / "map.pgm").write_bytes(data)
    with pytest.raises(NavmetricsError, match=cause):
        load_map(written(tmp_path, [[0]], image="map.pgm"))


def test_a_pgm_written_as_text(tmp_path):
    (tmp_path / "map.pgm").write_text("P2\n# drawn by hand\n3 1\n15\n0 9\n15\n")
    assert load_map(written(tmp_path, [[0]], image="map.pgm")).cells.tolist() == [[100, -1, 0]]


def test_a_saved_map_is_the_same_map(tmp_path):
    grid = load_map(SAMPLE / "office.yaml")
    save_map(grid, tmp_path / "copy.yaml")
    assert load_map(tmp_path / "copy.yaml").id == grid.id


@pytest.mark.parametrize("name", ["plain", "floor #2: naïve", "[old]"])
def test_saving_keeps_every_cell_value_under_any_name(tmp_path, caplog, name):
    grid = Grid(np.arange(-128, 128, dtype=np.int8).reshape(8, 32), 0.05, (1.5, -2.0, 0.3))
    save_map(grid, tmp_path / f"{name}.yaml")
    assert load_map(tmp_path / f"{name}.yaml").id == grid.id
    assert {path.name for path in tmp_path.iterdir()} == {f"{name}.yaml", f"{name}.png"}
    assert not caplog.records
