"""The one exception that users are meant to see."""


class NavmetricsError(Exception):
    """Bad input. The message names the cause and the remedy; commands exit with code 2."""
