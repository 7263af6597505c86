"""Reads the word vectors of an unpacked spaCy pipeline, without spaCy, and clusters them."""

import json
import re
from pathlib import Path
from typing import TypeAlias

import msgpack
import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]

WORD = re.compile(r"[^\W\d_]+(?:[-'][^\W\d_]+)?")
COARSE, FINE = 63, 16


def murmur(data: bytes) -> int:
    """MurmurHash64A with seed 1, which is how spaCy keys its strings."""
    factor, mask = 0xC6A4A7935BD1E995, 2**64 - 1
    state = 1 ^ (len(data) * factor & mask)
    for start in range(0, len(data), 8):
        block = int.from_bytes(data[start : start + 8], "little")
        if start + 8 <= len(data):
            block = block * factor & mask
            block = (block ^ block >> 47) * factor & mask
        state = (state ^ block) * factor & mask
    state = (state ^ state >> 47) * factor & mask
    return state ^ state >> 47


def nearest(points: Floats, centres: Floats) -> Ints:
    found: Ints = (points @ centres.T).argmax(axis=1)
    return found


def k_means(points: Floats, count: int) -> Floats:
    """Spherical k-means with a fixed seed."""
    centres = points[np.random.default_rng(0).choice(len(points), count)]
    for _ in range(10):
        members = np.eye(count, dtype=np.float32)[nearest(points, centres)]
        centres = members.T @ points
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
    return centres


class Vectors:
    """One language's vectors, centred and of unit length."""

    def __init__(self, root: Path, pipeline: str) -> None:
        vocab = next(root.glob(f"**/{pipeline}-*/vocab"))
        rows = msgpack.unpackb((vocab / "key2row").read_bytes(), strict_map_key=False)
        strings = json.loads((vocab / "strings.json").read_bytes())
        words = {murmur(word.encode()): word for word in filter(is_word, strings)}
        # The keys go from common to rare words. The English rows do not.
        self.rows: dict[str, int] = {words[key]: row for key, row in rows.items() if key in words}
        self.table: Floats = np.load(vocab / "vectors")
        self.table /= np.linalg.norm(self.table, axis=1, keepdims=True) + 1e-9
        self.table -= self.table.mean(axis=0)
        self.table /= np.linalg.norm(self.table, axis=1, keepdims=True) + 1e-9

    def of(self, words: list[str]) -> Floats:
        """A row for each word, of zeros if it is unknown."""
        rows = np.array([self.rows.get(word, -1) for word in words])
        found: Floats = self.table[rows]
        found[rows < 0] = 0
        return found

    def clusters(self) -> Ints:
        """A class for each row, from FINE up. Dividing it by FINE gives a coarser class."""
        # Common words count for more in text, so they get more of the classes.
        ranks = np.geomspace(1, len(self.rows) - 1, 150_000).astype(np.int64)
        sample = np.unique(np.array(list(self.rows.values()))[ranks])
        coarse = nearest(self.table, k_means(self.table[sample], COARSE))
        classes = (coarse + 1) * FINE
        for group in np.unique(coarse[sample]):
            centres = k_means(self.table[sample[coarse[sample] == group]], FINE)
            classes[coarse == group] += nearest(self.table[coarse == group], centres)
        return classes


def is_word(string: str) -> bool:
    return len(string) <= 24 and WORD.fullmatch(string) is not None
