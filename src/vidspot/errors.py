"""What can go wrong, each with a one-line message that is fit to show a user."""


class VidspotError(Exception):
    """The base of every error that vidspot raises on purpose."""


class InputError(VidspotError):
    """A call, table, still or detector file that cannot be used as given."""


class UnreadableVideo(VidspotError):
    """A file in which no frame of video decodes."""


class ModelMissing(VidspotError):
    """A model that is not on this computer and cannot be downloaded."""


class SearchWarning(UserWarning):
    """A video, or a stretch of one, was not searched, or a mark was not learned from; the rest was."""
