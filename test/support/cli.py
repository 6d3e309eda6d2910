"""Running the command line in this process."""

from click.testing import CliRunner

from navmetrics_ros.cli.main import main


def navmetrics(*arguments):
    """The result, with both streams in `output`. An uncaught exception fails the test."""
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)


def refusal(*arguments):
    """The message of a command that must exit with code 2."""
    result = navmetrics(*arguments)
    assert result.exit_code == 2, result.output
    return result.output
