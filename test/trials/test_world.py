from xml.etree import ElementTree

import numpy as np
import pytest

from navmetrics_ros import NavmetricsError, load_map
from navmetrics_ros.trials import world
from support.cli import navmetrics, refusal
from support.data import SAMPLE


def covered(shape, boxes):
    cells = np.zeros(shape, bool)
    for left, bottom, right, top in boxes:
        cells[bottom:top, left:right] = True
    return cells


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9, 1])
def test_boxes_cover_exactly_the_occupied_cells(share):
    occupied = np.random.default_rng(0).random((30, 40)) < share
    assert (covered(occupied.shape, world.merge_cells(occupied)) == occupied).all()


def test_the_office_stands_in_the_maps_frame(tmp_path):
    path, grid = tmp_path / "office.sdf", load_map(SAMPLE / "office.yaml")
    assert navmetrics("world", SAMPLE / "office.yaml", "--out", path).exit_code == 0
    boxes = []
    for wall in ElementTree.parse(path).findall(".//model[@name='walls']/link/collision"):
        centre, size = (np.array(wall.findtext(t).split()[:2], float) for t in ("pose", ".//size"))
        boxes.append(
            grid.to_cells([centre - size / 2, centre + size / 2]).round().astype(int).ravel()
        )
    assert len(boxes) < 40
    assert (covered(grid.cells.shape, boxes) == (grid.cells == 100)).all()
    assert "--force" in refusal("world", SAMPLE / "office.yaml", "--out", path, "--wall-height", 2)


def test_a_name_stays_text():
    text = world.world_sdf(load_map(SAMPLE / "office.yaml"), name='a "b" <c>', wall_height_m=1)
    assert ElementTree.fromstring(text).find("world").get("name") == "a_b_c"


def test_too_many_boxes_are_refused(monkeypatch):
    monkeypatch.setattr(world, "MAX_BOXES", 3)
    with pytest.raises(NavmetricsError, match="too many to simulate"):
        world.merge_cells(np.eye(5, dtype=bool))
