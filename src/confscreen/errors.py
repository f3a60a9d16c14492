"""The error that reaches users as one line, without a traceback."""


class UserError(ValueError):
    """Something the user can put right. The message names the place, the cause and the remedy."""
