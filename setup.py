"""Installs the package, for colcon and for pip alike. Its identity is in package.xml."""

import sys
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "navmetrics_ros"
ROOT = Path(__file__).resolve().parent
MANIFEST = ElementTree.parse(ROOT / "package.xml").getroot()
README = ROOT / "README.md"

# The node's bounds are not above what Ubuntu 22.04 ships, so pip leaves a robot's numpy alone.
REQUIREMENTS = [
    "click>=8.0",
    "Jinja2>=3.0",
    "matplotlib>=3.5",
    "numpy>=1.21",
    "Pillow>=9.0",
    "PyYAML>=5.4",
    "rich>=11.2",
    "scipy>=1.8",
    # For reading bags only.
    "lz4>=3.1",
    "mcap>=1.1",
    "rosbags>=0.11",
    "zstandard>=0.18",
]
# trimesh 5 installs beside Ubuntu 22.04's numpy, but cannot be imported there.
SCENES = ['trimesh; python_version>="3.11"', 'trimesh<5; python_version<"3.11"', "usd-core"]

# colcon runs these commands and pip does not. There rosdep supplies the dependencies, and the
# executables that setuptools writes must not insist on the bag libraries, which apt lacks.
UNDER_COLCON = not {"install", "develop"}.isdisjoint(sys.argv)


def shared(folder):
    """The `data_files` entries that copy a folder, and all below it, into share/."""
    paths = sorted(path.relative_to(ROOT) for path in (ROOT / folder).rglob("*") if path.is_file())
    return [
        (f"share/{NAME}/{path.parent.as_posix()}", [path.as_posix()])
        for path in paths
        if "__pycache__" not in path.parts
    ]


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    long_description=README.read_text(encoding="utf-8") if README.exists() else "",
    long_description_content_type="text/markdown",
    maintainer=MANIFEST.findtext("maintainer"),
    maintainer_email=MANIFEST.find("maintainer").get("email"),
    license=MANIFEST.findtext("license"),
    python_requires=">=3.10",
    packages=find_packages(str(ROOT), include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "report/assets/*"]},
    include_package_data=False,
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"lib/{NAME}", ["scripts/eval_node"]),
        *shared("launch"),
        *shared("config"),
    ],
    entry_points={
        "console_scripts": [
            f"navmetrics = {NAME}.cli.main:main",
            f"eval_node = {NAME}.node.main:main",
        ],
    },
    install_requires=[] if UNDER_COLCON else REQUIREMENTS,
    extras_require={
        "bench": ["psutil", "scikit-fmm", *SCENES],
        "dask": ["distributed"],
        "pandas": ["pandas"],
        "scenes": SCENES,
        # colcon chooses pytest because it is named here.
        "test": [
            "hypothesis>=6.36",
            "playwright",
            "pytest>=6.2",
            "pytest-xdist",
            "setuptools",
            "wheel",
        ],
    },
    zip_safe=False,
)
