"""Checking settings as they come from flags, ROS parameters, YAML files and Python."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.settings import PRESET_RADII_M, SPECS, Settings, Spec
from navmetrics_ros.yaml_files import finite_number, read_yaml

if TYPE_CHECKING:
    from navmetrics_ros.maps.grid import Grid

NODE_NAME = "navmetrics"

_NODE_ONLY = re.compile(
    r"use_sim_time|exclude_reason|start_type_description_service|qos_overrides(\..*)?"
)
_ROS_NAME = re.compile(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", re.ASCII)
_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def make_settings(*layers: Mapping[str, Any]) -> Settings:
    """Settings from layers of raw values. A later layer wins; labels add up."""
    values: dict[str, Any] = {}
    labels: dict[str, str] = {}
    for layer in layers:
        values |= check_values(layer)
        labels |= values.pop("labels", {})
    if values.get("preset") in PRESET_RADII_M:
        values.setdefault("success_radius", PRESET_RADII_M[values["preset"]])
    settings = Settings(labels=labels, **values)
    if settings.ground_truth_topic and settings.ground_truth_frame:
        raise NavmetricsError("Give ground_truth_topic or ground_truth_frame, not both.")
    if settings.ground_truth_to_map and not (
        settings.ground_truth_topic or settings.ground_truth_frame
    ):
        raise NavmetricsError(
            "ground_truth_to_map has no effect without ground_truth_topic or ground_truth_frame."
        )
    if not settings.odom_topic:
        raise NavmetricsError("odom_topic is empty. Name the odometry topic, or give tf.")
    return settings


def check_values(raw: Mapping[str, Any]) -> dict[str, Any]:
    """Each raw value as its setting's type. None stands for the default and is left out."""
    values: dict[str, Any] = {}
    for name, value in raw.items():
        if name.startswith("labels."):
            values.setdefault("labels", {})[name.removeprefix("labels.")] = str(value)
        elif name not in SPECS and not _NODE_ONLY.fullmatch(name):
            close = get_close_matches(name.lower().replace("-", "_"), SPECS, n=1)
            hint = f"Did you mean {close[0]}?" if close else "See `navmetrics eval --help`."
            raise NavmetricsError(f"There is no setting called {name!r}. {hint}")
        elif name in SPECS and value is not None:
            try:
                values[name] = _tidy(name, _PARSERS[SPECS[name].kind](value, SPECS[name]))
            except ValueError as error:
                raise NavmetricsError(f"The setting {name} is {value!r}: {error}.") from None
    return values


def read_settings_file(
    path: str | Path, *, namespace: str = "", node_name: str = NODE_NAME
) -> dict[str, Any]:
    """The checked values in a flat YAML file, or in a ROS parameter file's sections for us."""
    path = Path(path).expanduser()
    document = read_yaml(path, what="settings file")
    sections = dict(_ros_sections(document, ""))
    ours = [
        section
        for pattern, section in sections.items()
        if any(_matches(pattern, namespace, name) for name in (node_name, NODE_NAME, "eval_node"))
    ]
    if sections and not ours:
        raise NavmetricsError(
            f"The settings file {path} has sections for {', '.join(sections)} only. "
            f"Put the settings under `/**:` or `{NODE_NAME}:`, then `ros__parameters:`."
        )
    strays = {key: value for key, value in document.items() if not isinstance(value, dict)}
    values: dict[str, Any] = {}
    try:
        for section in [strays, *ours] if sections else [document]:
            values |= check_values({k: _or_none(k, v) for k, v in section.items()})
    except NavmetricsError as error:
        raise NavmetricsError(f"{path}: {error}") from None
    return values


def map_of(settings: Settings) -> Grid | None:
    """The map file that the settings name, if any."""
    if not settings.map:
        return None
    from navmetrics_ros.maps.files import load_map

    return load_map(settings.map)


def as_layer(settings: Settings) -> dict[str, Any]:
    """The settings as plain JSON values, which `make_settings` takes back."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in vars(settings).items()
    }


def _or_none(name: str, value: object) -> object:
    """YAML's ways of giving no value. Empty text is a value: it switches a topic off."""
    takes_text = name in SPECS and SPECS[name].kind in ("text", "list") and not SPECS[name].choices
    return None if value in ("~", "null") or (value == "" and not takes_text) else value


def _ros_sections(node: dict[str, Any], path: str) -> Iterable[tuple[str, dict[str, Any]]]:
    for key, value in node.items():
        if key == "ros__parameters":
            yield path or "/**", value if isinstance(value, dict) else {}
        elif isinstance(value, dict):
            yield from _ros_sections(value, f"{path}/{key.strip('/')}")


def _matches(pattern: str, namespace: str, name: str) -> bool:
    """As ROS matches node names, except that a bare name serves in any namespace."""
    wild = {"**": "(/[^/]+)*", "*": "/[^/]+"}
    expression = "".join(wild.get(part, "/" + re.escape(part)) for part in pattern.split("/")[1:])
    full_name = "/" + f"{namespace.strip('/')}/{name}".lstrip("/")
    return any(re.fullmatch(expression, each) for each in (full_name, f"/{name}"))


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
    "switch": _switch,
    "list": _list,
    "numbers": _numbers,
    "labels": _labels,
}
