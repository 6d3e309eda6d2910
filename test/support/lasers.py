"""Laser scans cast on a map, in a world that differs from it."""

import math

import numpy as np
from scipy import ndimage

from navmetrics_ros.maps.grid import OCCUPIED, Grid


def drawn(width_m, height_m, is_wall, cell_m=0.05):
    """A map from a function of arrays of x and y."""
    y, x = (np.indices((round(height_m / cell_m), round(width_m / cell_m))) + 0.5) * cell_m
    return Grid(np.where(is_wall(x, y), OCCUPIED, 0).astype(np.int8), cell_m, (0.0, 0.0, 0.0))


def cast(grid, pose, angles, range_m=12.0, *, depth_m=0.0):
    """Ranges to `depth_m` inside the first occupied cell, or infinity."""
    steps_m = np.arange(0.0, range_m, grid.cell_m / 5)
    turned = pose[2] + np.asarray(angles)[:, None]
    x, y = grid.to_cells(pose[:2])
    columns = np.floor(x + np.cos(turned) * steps_m / grid.cell_m).astype(int)
    rows = np.floor(y + np.sin(turned) * steps_m / grid.cell_m).astype(int)
    height, width = grid.cells.shape
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    hits = inside & (grid.cells[rows * inside, columns * inside] == OCCUPIED)
    first_m = steps_m[hits.argmax(axis=1)] - grid.cell_m / 10 + depth_m
    return np.where(hits.any(axis=1), first_m, np.inf)


def with_clutter(ranges_m, angles, share, rng):
    """People and flat things in front of the walls, on at most this share of the beams."""
    cluttered, along = ranges_m.copy(), np.exp(1j * angles)
    for _ in range(60):
        beam = rng.integers(len(angles))
        centre = along[beam] * rng.uniform(0.5, max(0.5, min(ranges_m[beam], 6.0)))
        if rng.random() < 0.6:
            local, radius_m = centre / along, rng.uniform(0.1, 0.3)
            chord = radius_m**2 - local.imag**2
            hit_m = np.where(chord > 0, local.real - np.sqrt(np.abs(chord)), np.inf)
        else:
            side = np.exp(1j * rng.uniform(0, math.pi))
            hit_m = (centre / side).imag / (along / side).imag
            hit_m[np.abs(hit_m * along - centre) > rng.uniform(0.2, 1.0)] = np.inf
        tried = np.minimum(cluttered, np.where(hit_m > 0.2, hit_m, np.inf))
        if np.mean(tried < ranges_m) <= share:
            cluttered = tried
    return cluttered


def with_furniture_moved(grid, pose, rng):
    """The world after half of the free-standing things, up to 2.5 m long, moved by up to 0.5 m."""
    cells, (x, y) = grid.cells.copy(), grid.to_cells(pose[:2]).astype(int)
    reach = round(12 / grid.cell_m)
    near = cells[max(0, y - reach) : y + reach, max(0, x - reach) : x + reach]
    labels, _ = ndimage.label(near == OCCUPIED, np.ones((3, 3)))
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if max(labels[box].shape) * grid.cell_m <= 2.5 and rng.random() < 0.5:
            rows, columns = np.nonzero(labels[box] == label)
            rows, columns = rows + box[0].start, columns + box[1].start
            up, right = (rng.uniform(-0.35, 0.35, 2) / grid.cell_m).astype(int)
            near[rows, columns] = 0
            near[
                (rows + up).clip(0, len(near) - 1), (columns + right).clip(0, near.shape[1] - 1)
            ] = OCCUPIED
    return Grid(cells, grid.resolution, grid.origin)


def ends_of(ranges_m, angles):
    """x, y rows in the laser's frame, NaN where nothing came back."""
    ranges_m = np.where(np.isfinite(ranges_m), ranges_m, np.nan)
    return ranges_m[:, None] * np.column_stack((np.cos(angles), np.sin(angles)))


def places(grid):
    """Where a robot may stand: x, y rows of free cells from 0.3 to 4 m off a wall."""
    step = max(1, round(0.05 / grid.cell_m))
    clear_m = ndimage.distance_transform_edt(grid.cells[::step, ::step] != OCCUPIED)
    clear_m *= step * grid.cell_m
    free = (grid.cells[::step, ::step] == 0) & (clear_m > 0.3) & (clear_m < 4.0)
    return grid.to_metres(np.argwhere(free)[:, ::-1] * step + 0.5)


def displaced(pose, least_m, most_m, turn_rad, rng):
    off = rng.uniform(least_m, most_m) * np.exp(1j * rng.uniform(0, math.tau))
    return pose[0] + off.real, pose[1] + off.imag, pose[2] + rng.uniform(-turn_rad, turn_rad)
