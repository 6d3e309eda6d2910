"""The solid shapes of a USD stage, as triangles. It needs usd-core."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Usd, UsdGeom, UsdPhysics
from scipy.spatial import ConvexHull

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.buckets import spans

_TIME = Usd.TimeCode.EarliestTime()
_SOLIDS = ("Mesh", "Cube", "Sphere", "Cylinder", "Capsule", "Cone", "Plane")
_PLANE_MARGIN_M = 10.0


def read_usd(file: Path) -> tuple[list[tuple[Floats, Ints]], str]:
    """Each shape's vertices in metres and its triangles, and the upward axis.

    A stage that marks colliders is read as its physics sees it. Otherwise what is visible counts.
    """
    stage = Usd.Stage.Open(str(file))
    if errors := stage.GetCompositionErrors():
        raise ValueError(str(errors[0]))
    prims = list(stage.Traverse(Usd.TraverseInstanceProxies()))
    shapes = [
        prim for prim in prims if prim.GetTypeName() in _SOLIDS or prim.IsA(UsdGeom.PointInstancer)
    ]
    shapes = list(filter(_collides, shapes)) or list(filter(_is_visible, shapes))
    # USD's fallback is centimetres, but stages that robots use and that say nothing are in metres.
    is_stated = UsdGeom.StageHasAuthoredMetersPerUnit(stage)
    unit_m = UsdGeom.GetStageMetersPerUnit(stage) if is_stated else 1.0
    return list(_parts(shapes, unit_m)), str(UsdGeom.GetStageUpAxis(stage)).lower()


def _collides(prim: Any) -> bool:
    while prim and not prim.HasAPI(UsdPhysics.CollisionAPI):
        prim = prim.GetParent()
    return bool(prim) and UsdPhysics.CollisionAPI(prim).GetCollisionEnabledAttr().Get() is not False


def _is_visible(prim: Any) -> bool:
    shape = UsdGeom.Imageable(prim)
    return bool(shape.ComputeVisibility(_TIME) != "invisible" and shape.ComputePurpose() != "guide")


def _parts(shapes: list[Any], unit_m: float) -> Iterator[tuple[Floats, Ints]]:
    transforms = UsdGeom.XformCache(_TIME)
    seen: list[Floats] = []
    for prim in sorted(shapes, key=lambda prim: prim.GetTypeName() == "Plane"):
        if prim.IsA(UsdGeom.PointInstancer) or _is_prototype(prim):
            raise NavmetricsError(
                f"{prim.GetPath()} uses a PointInstancer, which is not read. Export it as meshes."
            )
        matrix = np.array(transforms.GetLocalToWorldTransform(prim)) * unit_m
        if prim.GetTypeName() == "Mesh":
            points, faces = _mesh(UsdGeom.Mesh(prim))
        elif prim.GetTypeName() == "Plane":
            around = np.concatenate([matrix[3:, :3], *seen]) - matrix[3, :3]
            points, faces = _plane(prim, around, np.linalg.inv(matrix[:3, :3]))
        else:
            points = _convex_points(prim)
            faces = ConvexHull(points).simplices.astype(np.int64)
        points = points @ matrix[:3, :3] + matrix[3, :3]
        if len(points) and prim.GetTypeName() != "Plane":
            seen.append(np.array([points.min(axis=0), points.max(axis=0)]))
        yield points, faces


def _is_prototype(prim: Any) -> bool:
    while prim and not prim.IsA(UsdGeom.PointInstancer):
        prim = prim.GetParent()
    return bool(prim)


def _mesh(mesh: Any) -> tuple[Floats, Ints]:
    points = np.array(mesh.GetPointsAttr().Get(_TIME) or [], dtype=np.float64)
    counts = np.array(mesh.GetFaceVertexCountsAttr().Get(_TIME) or [], dtype=np.int64)
    indices = np.array(mesh.GetFaceVertexIndicesAttr().Get(_TIME) or [], dtype=np.int64)
    if counts.sum() != len(indices):
        raise ValueError(f"the faces of {mesh.GetPath()} do not match their vertex counts")
    firsts = np.cumsum(counts) - counts
    faces, seconds = spans(firsts + 1, np.maximum(counts - 2, 0))
    return points.reshape(-1, 3), indices[np.column_stack([firsts[faces], seconds, seconds + 1])]


def _value(prim: Any, name: str) -> Any:
    return prim.GetAttribute(name).Get(_TIME)


def _plane(prim: Any, around: Floats, to_local: Floats) -> tuple[Floats, Ints]:
    """A ground plane has no end. This reaches beyond the other shapes, given relative to it."""
    low, high = around.min(axis=0) - _PLANE_MARGIN_M, around.max(axis=0) + _PLANE_MARGIN_M
    box = np.where(_box_corners() > 0, high, low) @ to_local
    points = np.where(_box_corners() > 0, box.max(axis=0), box.min(axis=0))
    axis = "XYZ".index(_value(prim, "axis"))
    points = points[_box_corners()[:, axis] > 0]
    points[:, axis] = 0
    return points, np.array([[0, 1, 2], [1, 2, 3]])


def _box_corners() -> Floats:
    return np.array(list(product((-0.5, 0.5), repeat=3)))


def _convex_points(prim: Any) -> Floats:
    """Points whose hull is a cube, sphere, cylinder, capsule or cone."""
    kind = prim.GetTypeName()
    if kind == "Cube":
        return _box_corners() * float(_value(prim, "size"))
    radius = _value(prim, "radius")
    half = 0.0 if kind == "Sphere" else _value(prim, "height") / 2
    rings = [(radius, -half), (0.0 if kind == "Cone" else radius, half)]
    if kind in ("Sphere", "Capsule"):
        rings = [
            (radius * np.cos(angle), side * (half + radius * np.sin(angle)))
            for angle in np.linspace(0, np.pi / 2, 9)
            for side in (-1, 1)
        ]
    turns = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    points = np.array([(r * np.cos(t), r * np.sin(t), z) for r, z in rings for t in turns])
    return np.roll(points, 0 if kind == "Sphere" else "ZXY".index(_value(prim, "axis")), axis=1)
