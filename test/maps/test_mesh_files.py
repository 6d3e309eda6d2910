import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps import mesh_files, scene_files
from navmetrics_ros.maps.scene_files import load_scene

BUILDING = Path(__file__).parent / "scenes" / "building.obj"
UPSTAIRS, UPSTAIRS_M = ((8, 0, 6), (8, 3, 6)), approx(15.04, abs=0.1)
FLOOR = """def Mesh "Floor" {
    point3f[] points = [(0, 0, 0), (10, 0, 0), (10, 10, 0), (0, 10, 0)]
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
}
"""
SOLID = '(prepend apiSchemas = ["PhysicsCollisionAPI"])'


@pytest.fixture
def trimesh():
    return pytest.importorskip("trimesh")


@pytest.fixture
def stage(tmp_path):
    pytest.importorskip("pxr")

    def write(body, header='upAxis = "Z"'):
        (tmp_path / "scene.usda").write_text(f"#usda 1.0\n(\n{header}\n)\n{body}")
        return tmp_path / "scene.usda"

    return write


def shape(kind, attributes, *, at="5, 5, 1", metadata=""):
    return f"""def {kind} "A{kind}" {metadata} {{
        {attributes}
        double3 xformOp:translate = ({at})
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }}
    """


@pytest.mark.parametrize(
    ("name", "up"), [("a.ply", "y"), ("a.STL", "y"), ("a.glb", None), ("a.gltf", None)]
)
def test_formats(trimesh, tmp_path, name, up):
    trimesh.Scene(trimesh.load(BUILDING)).export(tmp_path / name)
    scene = load_scene(tmp_path / name, up=up)
    assert (scene.up, scene.length(*UPSTAIRS)) == ("y", UPSTAIRS_M)


def test_an_obj_saved_on_windows(trimesh, tmp_path):
    text = b"\xef\xbb\xbf" + BUILDING.read_bytes().replace(b"\n", b"\r\n") + b"# caf\xe9"
    (tmp_path / "a.obj").write_bytes(text)
    assert load_scene(tmp_path / "a.obj", up="y").id == load_scene(BUILDING, up="y").id


@pytest.mark.parametrize("first", range(9))
@pytest.mark.parametrize("suffix", [".obj", ".ply", ".usda"])
def test_a_doorway_in_a_concave_polygon_stays_open(trimesh, stage, tmp_path, suffix, first):
    outline = [(0, 0), (2, 0), (2, 2), (3, 2), (3, 0), (4, 0), (4, 3), (1, 3), (0, 3)]
    points = [(0, 0, 0), (4, 0, 0), (4, 4, 0), (0, 4, 0), *((2, y, z) for y, z in outline)]
    faces = [[0, 1, 2, 3], (np.roll(range(9), first)[:: (-1) ** first] + 4).tolist()]
    file = tmp_path / f"a{suffix}"

    def lines(start, rows):
        return "".join(f"{start}{' '.join(map(str, row))}\n" for row in rows)

    if suffix == ".obj":
        file.write_text(lines("v ", points) + lines("f ", [np.add(face, 1) for face in faces]))
    elif suffix == ".ply":
        header = "ply\nformat ascii 1.0\nelement vertex 13\n" + lines("property float ", "xyz")
        header += "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
        file.write_text(header + lines("", points + [[len(face), *face] for face in faces]))
    else:
        file = stage(f"""def Mesh "Room" {{
            point3f[] points = {points}
            int[] faceVertexCounts = [4, 9]
            int[] faceVertexIndices = {faces[0] + faces[1]}
        }}""")
    scene = load_scene(file)
    assert scene.length((1, 2.5, 0), (3, 2.5, 0)) == approx(2)
    assert scene.length((1, 1, 0), (3, 1, 0)) == approx(3, abs=0.1)


def test_gltf_nodes_place_and_scale_their_meshes(trimesh, tmp_path):
    nodes = trimesh.Scene()
    in_centimetres = trimesh.load(BUILDING).apply_translation((1, 2, 3)).apply_scale(100)
    matrix = np.diag([0.01, 0.01, 0.01, 1])
    matrix[:3, 3] = -1, -2, -3
    nodes.add_geometry(in_centimetres, transform=matrix)
    nodes.export(tmp_path / "a.glb")
    assert load_scene(tmp_path / "a.glb").length(*UPSTAIRS) == UPSTAIRS_M


def test_usdz_in_centimetres(trimesh, stage, tmp_path):
    from pxr import UsdUtils

    mesh = trimesh.load(BUILDING)
    body = f"""def Mesh "Building" {{
        point3f[] points = {list(map(tuple, (mesh.vertices * 100).tolist()))}
        int[] faceVertexCounts = {[3] * len(mesh.faces)}
        int[] faceVertexIndices = {mesh.faces.ravel().tolist()}
    }}"""
    file = stage(body, 'upAxis = "Y"\nmetersPerUnit = 0.01')
    UsdUtils.CreateNewUsdzPackage(str(file), str(tmp_path / "a.usdz"))
    scene = load_scene(tmp_path / "a.usdz")
    assert (scene.up, scene.length(*UPSTAIRS)) == ("y", UPSTAIRS_M)


@pytest.mark.parametrize(
    ("obstacle", "expected_m"),
    [
        (shape("Cube", "double size = 2"), 8.42),
        (shape("Cylinder", "double radius = 1"), 8.30),
        (shape("Sphere", "double radius = 1"), 8.30),
        (shape("Cylinder", 'double radius = 1\ndouble height = 6\ntoken axis = "Y"'), 10.66),
        (shape("Cube", 'token visibility = "invisible"'), 8.0),
    ],
    ids=["cube", "cylinder", "sphere", "lying", "invisible"],
)
def test_usd_shapes_are_obstacles(stage, obstacle, expected_m):
    scene = load_scene(stage(FLOOR + obstacle))
    assert scene.length((1, 5, 0), (9, 5, 0)) == approx(expected_m, abs=0.08)


def test_where_a_stage_has_colliders_only_they_count(stage):
    ground = shape("Plane", "", at="0, 0, 0", metadata=SOLID)
    hidden = shape("Cube", 'token visibility = "invisible"', metadata=SOLID)
    scene = load_scene(stage(ground + hidden + shape("Sphere", "double radius = 3")))
    assert scene.length((1, 5, 0), (9, 5, 0)) == approx(8.42, abs=0.08)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (FLOOR[:60], "damaged"),
        (FLOOR.replace("[4]", "[5]"), "vertex counts"),
        (FLOOR.replace("2, 3]", "2, 9]"), "vertex that is not there"),
        (FLOOR + 'def "Shelf" (references = @shelf.usd@) {}', r"lacks a file.*shelf\.usd"),
        (FLOOR + 'def PointInstancer "Trees" {}', "PointInstancer"),
        ("", "no triangles"),
    ],
    ids=lambda value: "" if "{" in value else value,
)
def test_bad_stages(stage, body, message):
    with pytest.raises(NavmetricsError, match=message):
        load_scene(stage(body))


@pytest.mark.parametrize("suffix", [".ply", ".stl", ".glb"])
def test_a_file_that_is_cut_short(trimesh, tmp_path, suffix):
    file = tmp_path / f"cut{suffix}"
    file.write_bytes(trimesh.load(BUILDING).export(file_type=suffix[1:])[:-2000])
    with pytest.raises(NavmetricsError, match=r"cut\..*damaged"):
        load_scene(file)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("v 0 0 0\nv 1 0 0\nv 0 1 0\n", "no triangles"),
        ("v 0 0 0\nv 1 0 0\nv 0 nan 0\nf 1 2 3\n", "NaN"),
        ("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 7\n", "damaged"),
    ],
)
def test_bad_meshes(trimesh, tmp_path, text, message):
    (tmp_path / "a.obj").write_text(text)
    with pytest.raises(NavmetricsError, match=message):
        load_scene(tmp_path / "a.obj")


@pytest.mark.parametrize(
    ("module", "limit"), [(mesh_files, "MAX_SCENE_TRIANGLES"), (scene_files, "MAX_SCENE_BYTES")]
)
def test_limits_are_stated(trimesh, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 123)
    with pytest.raises(NavmetricsError, match=r"123.*Crop it"):
        load_scene(BUILDING, max_step=0.123)


@pytest.mark.parametrize(("name", "package"), [("a.obj", "trimesh"), ("a.usdz", "usd-core")])
def test_a_missing_library_names_its_command(tmp_path, monkeypatch, name, package):
    for module in "trimesh", "pxr.Usd":
        monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / name).touch()
    with pytest.raises(NavmetricsError, match=f"pip install .*{package}"):
        load_scene(tmp_path / name)


def test_a_missing_or_unknown_file(tmp_path):
    with pytest.raises(NavmetricsError, match=r"a\.obj. No such file"):
        load_scene(tmp_path / "a.obj")
    with pytest.raises(NavmetricsError, match=r"ends in one of \.navmesh"):
        load_scene(__file__)
