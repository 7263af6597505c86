"""The features of a sentence. `model.rs` must find the same ones."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

SHORT, PART, COMPOUND, MOST_CONCEPTS = 12, 5, 32, 32

# A word, or two words, or two concepts. A concept on its own is paired with itself.
Feature = tuple[str, ...]


@dataclass
class Sentence:
    words: list[str]
    concepts: list[str]

    def features(self) -> Iterator[tuple[Feature, float]]:
        scale = (SHORT / max(len(self.words), SHORT)) ** 0.5
        previous, has_number = "", False
        for spelling in self.words:
            is_number = spelling[0] in "0123456789"
            word = "#" if is_number else spelling
            if not (is_number and has_number):
                yield (word,), scale
                yield (previous, word), scale
            previous, has_number = word, has_number or is_number
        for pair in combinations_with_replacement(sorted(self.concepts[:MOST_CONCEPTS]), 2):
            yield pair, 1.0


def is_of_concepts(feature: Feature) -> bool:
    return feature[0].startswith("<")


def parts(word: str, known: Container[str]) -> list[str]:
    """A known word itself, or else the parts of a compound."""
    if word in known:
        return [word]
    for cut in range(PART - 1, len(word) - PART + 1 if len(word) <= COMPOUND else 0):
        if word[cut:] in known:
            starts = [
                start for start in (word[:cut], word[:cut].removesuffix("s")) if start in known
            ]
            return [*starts[:1], word[cut:]]
    return []


def fold(word: str) -> str:
    return word.lower().translate(str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"}))
