"""Asking the operator, while still listening to the robot and to signals."""

from __future__ import annotations

import os
import select
import sys
import termios

import click

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.trials.driving.connection import Connection

_PATIENCE_S = 3600.0


def ask(connection: Connection, question: str) -> str:
    """The next line of input, in lower case."""
    stdin, line = sys.stdin.fileno(), bytearray()
    if os.isatty(stdin):
        # A key that was pressed while the robot drove must not set it off again.
        termios.tcflush(stdin, termios.TCIFLUSH)

    def is_complete() -> bool:
        while not line.endswith(b"\n") and select.select([stdin], [], [], 0)[0]:
            if not (byte := os.read(stdin, 1)):
                raise NavmetricsError("The input ended with no answer. Run this in a terminal.")
            line.extend(byte)
        return line.endswith(b"\n")

    click.echo(question, nl=False)
    try:
        if not connection.wait(is_complete, _PATIENCE_S):
            raise NavmetricsError("Nobody answered for an hour.")
    finally:
        if not (line and os.isatty(stdin)):
            click.echo()
    return line.decode(errors="replace").strip().lower()
