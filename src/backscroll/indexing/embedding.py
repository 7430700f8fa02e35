"""Embedding a batch so that one bad text never holds up the others."""

from backscroll.embedders import Encoder
from backscroll.errors import EmbedderError, TextRejectedError

PROBE = "Is the embedder working?"
TRIES = 3


def embed(encoder: Encoder, texts: dict[int, str]) -> dict[int, bytes | None]:
    """A vector for each text, or None if it is blank or rejected.

    A text is left out if it keeps failing for no stated reason while other texts work, as some
    servers do with long ones. If nothing works, this raises EmbedderError.
    """
    wordy = {key: text for key, text in texts.items() if text.strip()}
    return dict.fromkeys(texts.keys() - wordy.keys()) | (_halving(encoder, wordy) if wordy else {})


def _halving(encoder: Encoder, texts: dict[int, str]) -> dict[int, bytes | None]:
    for _ in range(TRIES if len(texts) == 1 else 1):
        try:
            vectors = encoder.documents(list(texts.values()))
            return {key: vector.tobytes() for key, vector in zip(texts, vectors, strict=True)}
        except EmbedderError as error:
            encoder.documents([PROBE])
            if len(texts) == 1 and isinstance(error, TextRejectedError):
                return dict.fromkeys(texts)
    if len(texts) == 1:
        return {}
    items, half = list(texts.items()), len(texts) // 2
    return _halving(encoder, dict(items[:half])) | _halving(encoder, dict(items[half:]))
