"""Preparing a large scene beside Recast, and thousands of goals beside one.

Usage: python benchmarks/scenes.py [--large] [SCENE | MAP.yaml]...

--large prepares a noisy terrain of 120 by 90 m and 2.5 million triangles. Our time includes reading
the PLY file; Recast's does not. It needs g++ and Debian's or Ubuntu's librecast-dev.

Each scene (y up) or map gets 30 random episodes. The goals are 2,700 view points within 1 m of 9
objects, as in ObjectNav, or of one object. The single goal is one of those points.
The figures are CPU time.
"""

import argparse
import ctypes
import multiprocessing
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from navmetrics_ros import Geodesic, load_map
from navmetrics_ros.maps.scene import TO_PLAN
from navmetrics_ros.maps.scene_files import load_scene

GOALS = 2700


def timed(function, *arguments):
    started_s = time.process_time()
    result = function(*arguments)
    return time.process_time() - started_s, result


def terrain():
    """Hills, steep mesas, walls and kerbs under 12 mm of noise, with y up."""
    xs, zs = np.meshgrid(np.linspace(0, 120, 1292), np.linspace(0, 90, 970))
    x, z = xs % 40, zs % 30
    y = np.maximum(0, 0.8 * (5 - np.maximum(abs(x - 10), abs(z - 10))))
    y += np.clip(2 * (2.5 - np.maximum(abs(x - 20), abs(z - 4))), 0, 2)
    y += np.clip(2 * (6 - np.hypot(x - 32, z - 7)), 0, 2) + 0.12 * (z > 24)
    y[(abs(x - z - 8) < 0.2) & (abs(z - 18) < 4)] = 3
    y += np.random.default_rng(7).normal(0, 0.012, y.shape)
    a = np.arange(y.size).reshape(y.shape)[:-1, :-1].ravel()
    b, c = a + y.shape[1], a + 1
    faces = np.stack([a, b, c, c, b, b + 1], axis=1).reshape(-1, 3)
    return np.stack([xs, y, zs], axis=-1).reshape(-1, 3).astype("f4"), faces.astype("i4")


def by_recast(folder):
    import trimesh

    vertices, faces = terrain()
    trimesh.Trimesh(vertices, faces, process=False).export(folder / "terrain.ply")
    source, library = Path(__file__).with_name("recast_build.cpp"), folder / "recast.so"
    options = "-O2", "-shared", "-fPIC", "-I/usr/include/recastnavigation"
    subprocess.run(["g++", *options, source, "-o", library, "-lRecast"], check=True)
    build = ctypes.CDLL(library).build
    seconds, polygons = timed(build, vertices.ctypes, len(vertices), faces.ctypes, len(faces))
    assert polygons
    return seconds


def by_us(folder):
    seconds, _ = timed(lambda: load_scene(folder / "terrain.ply", up="y"))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def beside_recast():
    fresh = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        theirs_s = fresh.apply(by_recast, [Path(folder)])
        ours_s, peak_mb = fresh.apply(by_us, [Path(folder)])
    print(
        f"2.5 million triangles: {ours_s:.1f} s and {peak_mb:.0f} MB; Recast {theirs_s:.1f} s; "
        f"{ours_s / theirs_s:.1f} times as long"
    )


def free_places(path, random):
    """What gives lengths, and many places where the robot can stand."""
    if path.suffix == ".yaml":
        geodesic = Geodesic(load_map(path))
        geodesic.prepare()
        cells = np.argwhere(geodesic.space().free)[:, ::-1]
        return geodesic, geodesic.grid.to_metres(cells + random.random(cells.shape))
    scene = load_scene(path, up="y")
    corners = scene.surface.corners
    areas = np.linalg.det(corners[:, 1:] - corners[:, :1])
    triangles = random.choice(len(areas), 200_000, p=areas / areas.sum())
    plan = np.einsum("ij,ijk->ik", random.dirichlet([1, 1, 1], len(triangles)), corners[triangles])
    heights = scene.surface.ground.heights(triangles, plan)
    return scene, np.column_stack([plan, heights]) @ TO_PLAN["y"].T


def many_goals(path, object_count):
    random = np.random.default_rng(0)
    space, places = free_places(path, random)
    times_s = []
    while len(times_s) < 30:
        start, *objects = random.choice(places, 1 + object_count)
        rings = [places[np.linalg.norm(places - each, axis=1) < 1] for each in objects]
        goals = np.concatenate([random.choice(ring, GOALS // object_count) for ring in rings])
        if space.length(start, goals[0]) is not None:
            times_s.append([timed(space.length, start, each)[0] for each in (goals[0], goals)])
    one_s, many_s = np.transpose(times_s)
    print(
        f"{path.name}, {object_count} objects: one goal {1e3 * one_s.mean():.1f} ms, "
        f"{GOALS:,} goals {1e3 * many_s.mean():.1f} ms, {many_s.sum() / one_s.sum():.1f} times"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args()
    if options.large:
        beside_recast()
    for path in options.files:
        for object_count in 9, 1:
            many_goals(path, object_count)


if __name__ == "__main__":
    main()
