"""Values as CSV cells, and back."""

from __future__ import annotations

import re

from navmetrics_ros.core.errors import NavmetricsError

BLANK = ("", "-", "n/a", "na", "null", "none")

_UNITS_M = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 0.001}


def parse_distance_m(text: str) -> float:
    """A distance in metres, or with m, cm or mm after it; a decimal comma will do."""
    found = re.fullmatch(
        r"\+?((?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?)\s*([cm]?m)?", text.strip().lower()
    )
    if not found:
        raise NavmetricsError(f"{text!r} is no distance. Give metres, such as 0.18, or 18 cm.")
    return float(found[1].replace(",", ".")) * _UNITS_M[found[2] or ""]


def csv_cell(value: object) -> object:
    """None as empty, booleans in lower case, and text that no spreadsheet runs as a formula."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + value
    return value
