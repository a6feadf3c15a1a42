"""The one error that users see without a traceback."""


class UserError(Exception):
    """Bad input or a bad set-up. The message names the cause and, where it can, the fix."""
