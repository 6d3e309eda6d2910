"""Values as CSV cells."""

from __future__ import annotations


def csv_cell(value: object) -> object:
    """None as empty, booleans in lower case, and text that no spreadsheet runs as a formula."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + value
    return value
