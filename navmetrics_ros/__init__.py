"""Navigation metrics for ROS 2 robots."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from navmetrics_ros.analysis.dataframe import to_dataframe
    from navmetrics_ros.analysis.decision import decide
    from navmetrics_ros.analysis.prediction import predict
    from navmetrics_ros.core.episode import Episode, Paths
    from navmetrics_ros.core.errors import NavmetricsError
    from navmetrics_ros.maps.files import load_map
    from navmetrics_ros.maps.geodesic import Geodesic
    from navmetrics_ros.maps.scene_files import load_scene
    from navmetrics_ros.pipeline.arrays import Scorer, score
    from navmetrics_ros.pipeline.evaluate import evaluate
    from navmetrics_ros.results.reading import load_results
    from navmetrics_ros.summary.totals import summarise

__version__ = "0.1.0"
__all__ = [
    "Episode",
    "Geodesic",
    "NavmetricsError",
    "Paths",
    "Scorer",
    "decide",
    "evaluate",
    "load_map",
    "load_results",
    "load_scene",
    "predict",
    "score",
    "summarise",
    "to_dataframe",
]

# Imported on first use, so that `navmetrics --help` does not wait for numpy.
_HOMES = {
    "Episode": "core.episode",
    "Geodesic": "maps.geodesic",
    "NavmetricsError": "core.errors",
    "Paths": "core.episode",
    "decide": "analysis.decision",
    "predict": "analysis.prediction",
    "to_dataframe": "analysis.dataframe",
    "evaluate": "pipeline.evaluate",
    "Scorer": "pipeline.arrays",
    "score": "pipeline.arrays",
    "load_scene": "maps.scene_files",
    "load_map": "maps.files",
    "load_results": "results.reading",
    "summarise": "summary.totals",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
