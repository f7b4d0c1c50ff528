"""Errors, and what the tool says on standard error."""

import sys


class Failure(Exception):
    """Its arguments are what went wrong and, optionally, the remedy."""


def say(text: str) -> None:
    erase = "\r\033[K" if sys.stderr.isatty() else ""
    print(f"{erase}zbrs-fleet: {text}", file=sys.stderr)


def complain(message: str, *notes: str) -> None:
    say(f"error: {message}")
    for note in notes:
        say(f"note: {note}")
