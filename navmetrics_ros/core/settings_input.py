"""Checking settings as they come from flags, ROS parameters, YAML files and Python."""

from __future__ import annotations

import logging
import os
import re
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.parameter_files import ParameterFile
from navmetrics_ros.core.settings import PRESET_RADII_M, SPECS, Settings, Spec
from navmetrics_ros.core.wording import listed
from navmetrics_ros.core.yaml_files import finite_number, read_yaml

NODE_NAME = "navmetrics"

_LOG = logging.getLogger(__name__)
_BRIEF = reprlib.Repr()
_BRIEF.maxstring, _BRIEF.maxlevel = 100, 2
_NODE_ONLY = re.compile(
    r"use_sim_time|exclude_reason|start_type_description_service|qos_overrides(\..*)?"
)
_ROS_NAME = re.compile(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", re.ASCII)
_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def make_settings(*layers: Mapping[str, Any]) -> Settings:
    """Settings from layers of raw values. A later layer wins; labels add up."""
    values = merge_layers(map(check_values, layers))
    if values.get("preset") in PRESET_RADII_M:
        values.setdefault("success_radius", PRESET_RADII_M[values["preset"]])
    settings = Settings(**values)
    if settings.ground_truth_topic and settings.ground_truth_frame:
        raise NavmetricsError("Give ground_truth_topic or ground_truth_frame, not both.")
    if settings.ground_truth_to_map and not (
        settings.ground_truth_topic or settings.ground_truth_frame
    ):
        raise NavmetricsError(
            "ground_truth_to_map has no effect without ground_truth_topic or ground_truth_frame."
        )
    if settings.map and settings.scene:
        raise NavmetricsError("Give map or scene, not both.")
    if not settings.odom_topic:
        raise NavmetricsError("odom_topic is empty. Name the odometry topic, or give tf.")
    return settings


def merge_layers(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Layers of checked values as one. A later layer wins; labels add up."""
    values: dict[str, Any] = {}
    labels: dict[str, str] = {}
    for layer in layers:
        values |= layer
        labels |= layer.get("labels", {})
    return values | ({"labels": labels} if labels else {})


def check_values(raw: Mapping[str, Any]) -> dict[str, Any]:
    """Each raw value as its setting's type. None stands for the default and is left out."""
    return merge_layers(_checked(name, value) for name, value in raw.items())


def read_settings_file(
    path: str | Path,
    *,
    namespace: str = "",
    node_name: str = NODE_NAME,
    find_robots: Callable[[Mapping[str, Any]], Collection[str]] | None = None,
) -> dict[str, Any]:
    """The checked values in a flat YAML file, or in a ROS parameter file's sections for us.

    If the file has sections for some namespaces only and nothing names one, `find_robots` is
    asked for the namespaces of the robots that will be scored.
    """
    path = Path(path).expanduser()
    document = read_yaml(path, what="settings file")
    try:
        file = ParameterFile(document, (node_name, NODE_NAME, "eval_node"))
        values = _for_robot(file, namespace)
        robots = {namespace or values.get("namespace", "")}
        if robots == {""} and (others := file.namespaced()):
            if find_robots:
                robots = set(find_robots(values)) or robots
            elif file.serves(""):
                _LOG.warning("%s: %s is not read, as no namespace is given.", path, listed(others))
        values, *rest = (_for_robot(file, robot) for robot in sorted(robots))
        if any(each != values for each in rest):
            raise NavmetricsError(
                f"Its settings differ between {listed(sorted(each or '/' for each in robots))}. "
                "Score each robot's bags apart."
            )
        if not file.serves(min(robots)):
            raise NavmetricsError(
                f"It has sections for {listed(file.patterns)} only. Put the settings under `/**:` "
                f"or `{NODE_NAME}:`, then `ros__parameters:`, or give the robot's namespace."
            )
    except NavmetricsError as error:
        raise NavmetricsError(f"{path}: {error}") from None
    return values


def as_layer(settings: Settings) -> dict[str, Any]:
    """The settings as plain JSON values, which `make_settings` takes back."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in vars(settings).items()
    }


def _checked(name: str, value: Any) -> dict[str, Any]:
    if name.startswith("labels."):
        name, value = "labels", {name.removeprefix("labels."): value}
    if name not in SPECS and not _NODE_ONLY.fullmatch(name):
        close = get_close_matches(name.lower().replace("-", "_"), SPECS, n=1)
        hint = f"Did you mean {close[0]}?" if close else "See `navmetrics eval --help`."
        raise NavmetricsError(f"There is no setting called {_BRIEF.repr(name)}. {hint}")
    if name not in SPECS or value is None:
        return {}
    try:
        return {name: _tidy(name, _PARSERS[SPECS[name].kind](value, SPECS[name]))}
    except ValueError as error:
        raise NavmetricsError(f"The setting {name} is {_BRIEF.repr(value)}: {error}.") from None


def _for_robot(file: ParameterFile, namespace: str) -> dict[str, Any]:
    return merge_layers(
        _checked(name, _or_none(name, value))
        for section in file.sections_for(namespace)
        for name, value in section.items()
    )


def _or_none(name: str, value: object) -> object:
    """YAML's ways of giving no value. Empty text is a value: it switches a topic off."""
    takes_text = name in SPECS and SPECS[name].kind in ("text", "list") and not SPECS[name].choices
    return None if value in ("~", "null") or (value == "" and not takes_text) else value


def _tidy(name: str, value: Any) -> Any:
    if name.endswith(("_topic", "_topics")) or name == "namespace":
        for each in [value] if isinstance(value, str) else value:
            if not _ROS_NAME.fullmatch(each):
                raise ValueError("a ROS name has only letters, digits, _ and /")
    if name == "namespace":
        return value and "/" + value.strip("/")
    return value.lstrip("/") if name.endswith("_frame") else value


def _text(value: Any, spec: Spec) -> str:
    if isinstance(value, bool) and spec.choices == ("on", "off"):
        return "on" if value else "off"  # YAML and ROS read these words as booleans.
    if isinstance(value, bool) or not isinstance(value, str | int | float | os.PathLike):
        raise ValueError("give one piece of text")
    text = str(value).strip()
    if spec.choices and text.lower() not in spec.choices:
        raise ValueError(f"give one of {', '.join(spec.choices)}")
    return text.lower() if spec.choices else text


def _finite(value: Any) -> float:
    if (number := finite_number(value)) is None:
        raise ValueError("give a number such as 0.25, with a decimal point and no unit")
    return number


def _number(value: Any, spec: Spec) -> float:
    number = _finite(value)
    if number < 0 or (number == 0 and not spec.may_be_zero):
        raise ValueError("give a number above 0" + (", or 0" if spec.may_be_zero else ""))
    return number


def _count(value: Any, spec: Spec) -> int:
    number = finite_number(value)
    if number is None or number < 1 or number % 1:
        raise ValueError("give a whole number above 0")
    return int(number)


def _switch(value: Any, spec: Spec) -> bool:
    if str(value).strip().lower() not in _SWITCH:
        raise ValueError("give true or false")
    return _SWITCH[str(value).strip().lower()]


def _items(value: Any, separator: str = r"[,\s]+") -> list[Any]:
    if isinstance(value, str):
        text = value.strip()
        bracketed = text.startswith("[") and text.endswith("]")
        items = re.split(separator, text[1:-1] if bracketed else text)
        value = [item.strip("'\" ") if bracketed else item for item in items]
    if isinstance(value, Mapping) or not isinstance(value, Iterable):
        raise ValueError("give a list")
    return [item for item in value if not (isinstance(item, str) and not item)]


def _list(value: Any, spec: Spec) -> tuple[str, ...]:
    return tuple(_text(item, spec) for item in _items(value))


def _numbers(value: Any, spec: Spec) -> tuple[float, ...]:
    numbers = tuple(map(_finite, _items(value)))
    if len(numbers) not in (0, len(spec.parts)):
        raise ValueError(f"give {len(spec.parts)} numbers, {' '.join(spec.parts)}")
    return numbers


def _labels(value: Any, spec: Spec) -> dict[str, str]:
    if not isinstance(value, Mapping):
        pairs = [str(item).partition("=") for item in _items(value, r"[,\s]+(?=['\"]?[\w.-]+=)")]
        if not all(key.strip() and equals for key, equals, _ in pairs):
            raise ValueError("give each label as KEY=VALUE")
        value = {key.strip(): text for key, _, text in pairs}
    if any(isinstance(text, Mapping | list) for text in value.values()):
        raise ValueError("give each label one value")
    labels = {str(key): str(text) for key, text in value.items()}
    if re.search("[\ud800-\udfff]", "".join([*labels, *labels.values()])):
        raise ValueError("give labels in UTF-8")
    return labels


_PARSERS: dict[str, Callable[[Any, Spec], Any]] = {
    "text": _text,
    "number": _number,
    "count": _count,
    "switch": _switch,
    "list": _list,
    "numbers": _numbers,
    "labels": _labels,
}
