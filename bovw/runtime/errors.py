"""Errors that a user can mend. Each message names the file or setting, the cause and the way out."""


class BovwError(ValueError):
    """Bad input or a missing resource. The command line prints the message and no traceback."""
