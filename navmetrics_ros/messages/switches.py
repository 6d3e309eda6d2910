"""A bumper of a type that we do not know, read as a set of switches."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from navmetrics_ros.messages.names import switch_fields
from navmetrics_ros.messages.reader import ObjectReader
from navmetrics_ros.messages.wire import BadMessageError
from navmetrics_ros.scoring.observations import Signal

_Key = tuple[str | int, ...]


def _numbers(value: Any, key: _Key = ()) -> Iterator[tuple[_Key, bool]]:
    """Whether each number in a message of rclpy's or of rosbags' is other than zero."""
    if isinstance(value, Real | np.bool_):
        yield key, bool(value != 0 and value == value)
    elif isinstance(value, str):
        raise BadMessageError(f"its field {key[-1]} is no number or bool")
    elif hasattr(value, "__len__"):
        for index, item in enumerate(value):
            yield from _numbers(item, (*key, index))
    else:
        names = getattr(value, "__dataclass_fields__", None) or value.get_fields_and_field_types()
        for name in switch_fields(tuple(names)):
            yield from _numbers(getattr(value, name), (*key, name))


class SwitchesReader(ObjectReader):
    """Pressed while any number is not zero. One that has never been zero is no switch."""

    skips_repeats = True
    _constant: set[_Key] | None = None
    _has_switch = False
    _pressed = False

    def adapt(self, arrival: int, message: Any) -> Iterator[Signal]:
        numbers = dict(_numbers(message))
        raised = {key for key, is_raised in numbers.items() if is_raised}
        self._constant = raised if self._constant is None else self._constant & raised
        self._has_switch |= len(numbers) > len(self._constant)
        if not self._has_switch:
            raise BadMessageError("no field of it has been zero, as a switch at rest is")
        if self._pressed != bool(raised - self._constant):
            self._pressed = not self._pressed
            yield Signal(arrival, "contact", self.context.channel.topic, self._pressed, held=True)
