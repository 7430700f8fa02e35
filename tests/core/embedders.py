"""Small embedders with faults on demand. Tests of meaning use the real one."""

import zlib

import numpy as np


class Hashing:
    def __init__(self, name="hashing"):
        self.name = name
        self.seen = []

    def embed(self, texts):
        self.seen += texts
        vectors = np.full((len(texts), 32), 0.01)
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().split():
                vector[zlib.crc32((self.name + word).encode()) % 32] += 1
        return vectors


class Hooked(Hashing):
    """Calls `hook(texts)` before it embeds them."""

    def __init__(self, hook):
        super().__init__()
        self.hook = hook

    def embed(self, texts):
        self.hook(texts)
        return super().embed(texts)
