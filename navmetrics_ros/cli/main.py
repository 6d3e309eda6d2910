"""The entry point: finds the subcommands and turns bad input into exit code 2."""

from __future__ import annotations

INTERRUPTED = 130

try:
    import atexit
    import gc
    import logging
    import os
    import signal
    import sys
    from importlib import import_module
    from typing import Any

    import click

    from navmetrics_ros import __version__
    from navmetrics_ros.core.errors import NavmetricsError
except KeyboardInterrupt:
    raise SystemExit(INTERRUPTED) from None

COMMANDS = (
    "eval",
    "summary",
    "annotate",
    "explain",
    "clip",
    "refresh",
    "compare",
    "report",
    "gate",
    "predict",
    "decide",
    "doctor",
    "record",
    "suite",
    "run",
    "world",
)


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"navmetrics_ros.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except NavmetricsError as error:
            raise _BadInput(str(error)) from error
        except KeyboardInterrupt:
            # click would exit with 1, which says that a gate failed.
            click.echo("\nStopped.", err=True)
            ctx.exit(INTERRUPTED)


class _Messages(logging.Handler):
    """Writes to whatever standard error is at the time, so that progress bars stay whole."""

    said: set[str] | None = None
    """The remarks so far, if each is to be made once."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING and self.said is not None:
            if record.getMessage() in self.said:
                return
            self.said.add(record.getMessage())
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


_MESSAGES = _Messages()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="navmetrics")
def main() -> None:
    """Measure how well a ROS 2 robot navigates.

    Exit codes: 0 done, 1 a gate failed, 2 bad input or nothing could be scored.
    """
    # Nothing here gains from BLAS threads, and starting them costs more than scoring a small bag.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and episodes are many objects that stay, and searching them for cycles is wasted.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    atexit.register(signal.signal, signal.SIGINT, signal.SIG_DFL)
    logger = logging.getLogger("navmetrics_ros")
    # Many bags of one robot all have the same to say.
    _MESSAGES.said = set() if click.get_current_context().invoked_subcommand == "eval" else None
    logger.addHandler(_MESSAGES)
    logger.setLevel(logging.INFO)
