"""The one error that users are meant to read, and notes of what is no error."""

import sys

NOTE = "ringpool: note: "


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message says where and why."""


def print_notes(*notes: str) -> None:
    for note in notes:
        print(f"{NOTE}{note}", file=sys.stderr)
