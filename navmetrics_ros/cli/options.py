"""Every setting as a command-line flag."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from navmetrics_ros.core.settings import DEFAULTS, SPECS, Settings

CommandT = TypeVar("CommandT", bound=Callable[..., Any])


def flag_of(name: str) -> str:
    """The flag that sets a setting."""
    return "--label" if name == "labels" else "--" + name.replace("_", "-")


def setting_options(*, without: Collection[str] = ()) -> Callable[[CommandT], CommandT]:
    """Give a command `--config` and a flag for each setting; pass them on to `settings_from`."""

    def decorate(command: CommandT) -> CommandT:
        for name, spec in reversed(SPECS.items()):
            if name in without:
                continue
            default = getattr(DEFAULTS, name)
            shown = " ".join(default) if isinstance(default, tuple) else default
            repeats = spec.kind in ("list", "labels")
            metavars = {
                "number": "NUMBER",
                "count": "N",
                "switch": "true|false",
                "labels": "KEY=VALUE",
            }
            command = click.option(
                flag_of(name),
                name,
                multiple=repeats,
                nargs=len(spec.parts) or 1,
                metavar=" ".join(spec.parts) or "|".join(spec.choices) or metavars.get(spec.kind),
                help=spec.help
                + " Repeatable." * repeats
                + (f" [default: {shown}]" if shown else ""),
            )(command)
        config_help = "A YAML file of settings, flat or as ROS parameters. Flags override it."
        return click.option("--config", metavar="YAML", help=config_help)(command)

    return decorate


def settings_from(options: Mapping[str, Any], *, bags: Collection[str | Path] = ()) -> Settings:
    """The settings that the flags and the file give, for the robot in `bags` if there are any."""
    from navmetrics_ros.core.settings_input import make_settings, read_settings_file

    given = {name: value for name, value in options.items() if value not in (None, ())}
    if "config" not in given:
        return make_settings(given)
    config, finder = given.pop("config"), None
    if bags:
        from navmetrics_ros.sources.bags.robots import robot_finder

        finder = robot_finder(bags, given)
    stored = read_settings_file(config, namespace=given.get("namespace", ""), find_robots=finder)
    return make_settings(stored, given)


def as_flags(settings: Settings) -> list[str]:
    """The flags that give these settings, apart from `out`."""
    flags = []
    for name, spec in SPECS.items():
        value = getattr(settings, name)
        if name == "out" or value == getattr(DEFAULTS, name):
            continue
        if spec.kind == "numbers":
            flags += [flag_of(name), *map(str, value)]
        elif spec.kind == "labels":
            flags += [f"--label={key}={text}" for key, text in value.items()]
        else:
            items = (value or [""]) if spec.kind == "list" else [value]
            flags += [f"{flag_of(name)}={item}" for item in items]
    return flags
