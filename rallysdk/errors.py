"""Every failure that a user can cause or cure is a `RallyError`, whose message names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class RallyError(Exception):
    """The root of rallysdk's exceptions."""


class VideoError(RallyError):
    """A video or picture cannot be read."""


class OutputError(RallyError):
    """A result cannot be written where it was asked for."""


class MatchFolderError(RallyError):
    """A stored match cannot be opened."""


class ModelError(RallyError):
    """A model, or the device to run it on, cannot be used."""


class SettingsError(RallyError):
    """A setting has a value that cannot be used."""


class DataError(RallyError):
    """A sheet, or training or evaluation data, cannot be read."""


class CorrectionError(RallyError):
    """A correction cannot be made, or the stored ones cannot be read."""


class QueryError(RallyError):
    """A query or a selection cannot be answered."""


class Cancelled(RallyError):
    """The program asked for the run to stop. A run with a folder resumes from where it was."""


@contextmanager
def os_errors_as(kind: type[RallyError], failure: str) -> Iterator[None]:
    """Raise an `OSError` as that kind, with the system's reason after the words of `failure`."""
    try:
        yield
    except OSError as error:
        raise kind(f"{failure}: {error.strerror or error}.") from error
