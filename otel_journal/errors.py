"""Errors that a person can act on."""


class JournalError(Exception):
    """Something was refused or failed. The CLI prints the message and exits 1."""


class InvalidInput(JournalError, ValueError):
    """The caller's arguments are wrong. The CLI prints the message and exits 2."""
