"""Every failure that a user can cause or cure is a `RallyError`, whose message names the cause."""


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
    """Training or evaluation data cannot be read."""
