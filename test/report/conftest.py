import shutil
from dataclasses import replace

import pytest

from navmetrics_ros import load_map
from navmetrics_ros.scoring.scorer import Scored
from support.data import OFFICE
from support.reports import PLANNERS, paths_of, report
from support.studies import on_route, write_folder, write_office_study


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    sim, real = write_office_study(root, planners=PLANNERS, routes=3, trials=2)
    report(root / "report.html", "--sim", *sim, "--real", *real, "--by", "planner")
    return root / "report.html"


@pytest.fixture(scope="session")
def ragged(tmp_path_factory):
    """Two maps, a jump, an episode with no map, one with nothing at all, and an exclusion."""
    office = load_map(OFFICE)
    paths = paths_of([[0, 1, 1], [1, 2, 1], [2, 6, 6], [3, 7, 6]], breaks=(2,))
    hit = {"time": 1.0, "x": None, "y": None, "sensor": "bumper"}
    drives = [
        Scored(on_route(route, map_id=grid and grid.id, collision_events=(hit,)), paths, grid)
        for route, grid in enumerate((office, replace(office, origin=(5.0, 5.0, 0.0)), None))
    ]
    others = [on_route(8, ne_m=None), on_route(9, excluded="<i>wet floor</i>")]
    return write_folder(tmp_path_factory.mktemp("ragged") / "run", drives + others)


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium on the PATH")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    """A page that must log nothing, and ask for nothing but its own file."""
    page, faults, requests = browser.new_page(), [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
    yield page
    page.close()
    assert faults == []
    assert len({url for url in requests if not url.startswith(("data:", "blob:"))}) == 1
    assert requests[0].startswith("file:")
