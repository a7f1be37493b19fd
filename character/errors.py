"""The one error that users are meant to see."""


class RetargetError(Exception):
    """Something about the input stops the job. The message says what, and what to do about it."""
