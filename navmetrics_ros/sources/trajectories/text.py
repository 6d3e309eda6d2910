"""The text of a file that may be gzipped."""

from __future__ import annotations

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from navmetrics_ros.core.errors import NavmetricsError

MAX_CHARACTERS = 2**30


def suffix_of(path: Path) -> str:
    """In lower case, and without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem_of(path: Path) -> str:
    """The name without that suffix."""
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Say where any bad input was found."""
    try:
        yield
    except NavmetricsError as error:
        raise NavmetricsError(f"{place}: {error}") from None


def read_text(path: Path) -> str:
    """All of it."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as stream:
            text: str = stream.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise NavmetricsError("It is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise NavmetricsError(
            f"It cannot be read: {getattr(error, 'strerror', None) or error}."
        ) from None
    if len(text) > MAX_CHARACTERS:
        raise NavmetricsError(f"It is over the limit of {MAX_CHARACTERS:,} characters. Split it.")
    return text


def read_json(path: Path) -> Any:
    """The document, or for `.jsonl` a list of its lines."""
    text = read_text(path)
    if suffix_of(path) != ".jsonl":
        return _parsed(text)
    return [_parsed(line, number) for number, line in enumerate(text.split("\n")) if line.strip()]


def _parsed(text: str, lines_before: int = 0) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        line = lines_before + error.lineno
        raise NavmetricsError(f"It is not JSON: {error.msg} on line {line}.") from None
    except RecursionError:
        raise NavmetricsError("It is nested too deeply.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = next(key for key, value in pairs if found.pop(key, pairs) is pairs)
        raise NavmetricsError(f"It has the key {key!r} twice. Keep one.")
    return found


@contextmanager
def laid_out_as(layout: str) -> Iterator[None]:
    """Name the layout when a JSON document turns out to have another."""
    try:
        yield
    except KeyError as error:
        raise NavmetricsError(f"It lacks {error}. Give {layout}.") from None
    except (TypeError, AttributeError, IndexError):
        raise NavmetricsError(f"It is not laid out as {layout}.") from None
