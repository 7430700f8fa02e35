"""Every error Backscroll raises. Each message is one line that names the cause and the fix."""


class BackscrollError(Exception):
    """The base of all of Backscroll's errors."""


class InputError(BackscrollError, ValueError):
    """An argument, a setting or a file cannot be used as it is."""


class TooLargeError(InputError):
    """The input is past a stated limit."""


class NotFoundError(BackscrollError, LookupError):
    """There is no such message, conversation or document."""


class ConflictError(BackscrollError):
    """An id is already used for something else."""


class ErasedError(ConflictError):
    """The message was erased, and stays erased."""


class AccessError(BackscrollError):
    """This person may not do that."""


class StoreError(BackscrollError):
    """The database failed. A write that raises this was not acknowledged; repeating it is safe."""


class EmbedderError(BackscrollError):
    """The embedder is missing, down or misconfigured."""


class TextRejectedError(EmbedderError):
    """The embedder works, but not for one of these texts."""


class ModelError(BackscrollError):
    """The chat model failed."""
