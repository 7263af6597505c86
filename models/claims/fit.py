"""Trains the sentence model: fit.py DATA_FOLDER SPACY_FOLDER. See `train`."""

import re
import sys
import zlib
from collections import Counter
from pathlib import Path

import corpus
import numpy as np
import table
from features import Feature, Sentence, fold, is_of_concepts, parts
from numpy.typing import NDArray
from scipy import optimize, sparse, special  # type: ignore[import-untyped]
from vectors import Floats, Vectors

VOCABULARY = {"de_core_news_lg": 70_000, "en_core_web_lg": 25_000}
# How far each sort of weight may stray from zero, as the deviation of its prior.
WORD, PAIR, CONCEPT, CONCEPT_PAIR, MEANING, BIAS = 1.1, 1.2, 0.9, 0.45, 0.55, 10.0
# How many times a sentence counts. A near miss teaches more than a line of news.
CLAIM_WEIGHT, CLEAN_WEIGHT, BACKGROUND_WEIGHT = 3.0, 6.0, 0.8


def vocabulary(spacy: Path) -> tuple[dict[str, int], Floats]:
    """The commonest words, each with its German and its English vector side by side."""
    rows: dict[str, int] = {}
    meanings = np.zeros((sum(VOCABULARY.values()), 600), np.float32)
    for side, (pipeline, size) in enumerate(VOCABULARY.items()):
        vectors = Vectors(spacy, pipeline)
        words: dict[str, str] = {}
        for word in vectors.rows:
            if len(words) < size and word.isalpha() and fold(word).isascii():
                words.setdefault(fold(word), word)
        places = [rows.setdefault(word, len(rows)) for word in words]
        meanings[places, side * 300 : side * 300 + 300] = vectors.of(list(words.values()))
    return rows, meanings[: len(rows)]


class Space:
    """All features. A word's weight is its own plus what its meaning earns."""

    def __init__(self, sentences: corpus.Corpus, spacy: Path) -> None:
        words, self.meanings = vocabulary(spacy)
        seen = Counter(f for sentence in sentences.background for f, _ in sentence.features())
        self.columns: dict[Feature, int] = {(word,): row for word, row in words.items()}
        own = (f for _, sentence in sentences.labelled for f, _ in sentence.features())
        for feature in (*own, *(feature for feature, count in seen.items() if count >= 4)):
            self.columns.setdefault(feature, len(self.columns))
        self.known = {feature[0] for feature in self.columns if len(feature) == 1}
        links = [
            (column, words[part])
            for feature, column in self.columns.items()
            if len(feature) == 1
            for part in parts(feature[0], words)
        ]
        self.links = sparse.csr_array(
            (np.full(len(links), MEANING, np.float32), tuple(np.array(links).T)),
            shape=(len(self.columns), len(words)),
        )
        self.priors = np.array([[prior(feature)] for feature in self.columns], np.float32)

    def matrix(self, sentences: list[Sentence]) -> sparse.csr_array:
        cells = [
            (value, row, self.columns[found])
            for row, sentence in enumerate(sentences)
            for feature, value in sentence.features()
            for found in self.split(feature)
            if found in self.columns
        ]
        values, rows, columns = zip(*cells, strict=True)
        shape = (len(sentences), len(self.columns))
        return sparse.csr_array((values, (rows, columns)), shape=shape, dtype=np.float32)

    def split(self, feature: Feature) -> list[Feature]:
        return (
            [(part,) for part in parts(feature[0], self.known)] if len(feature) == 1 else [feature]
        )

    def fit(
        self, matrix: sparse.csr_array, labels: list[int], counts: list[float], bias: float
    ) -> Floats:
        """Softmax regression. A row for each feature, and a last one for the bias."""
        used = np.unique(matrix.indices)
        own = matrix[:, used] * self.priors[used].T
        meant = np.hstack(
            [matrix @ self.links @ self.meanings, np.full((len(labels), 1), bias, np.float32)]
        )
        wanted = np.eye(max(labels) + 1, dtype=np.float32)[labels]
        share = np.array(counts, np.float32)[:, None]

        def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            weights = flat.reshape(-1, wanted.shape[1]).astype(np.float32)
            logs = special.log_softmax(own @ weights[: len(used)] + meant @ weights[len(used) :], 1)
            error = (np.exp(logs) - wanted) * share
            slope = np.vstack([own.T @ error, meant.T @ error]).ravel() + flat
            return flat @ flat / 2 - (logs * wanted * share).sum(dtype=np.float64), slope

        start = np.zeros((len(used) + meant.shape[1]) * wanted.shape[1])
        best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200})
        found = best.x.reshape(-1, wanted.shape[1]).astype(np.float32)
        weights = self.links @ (self.meanings @ found[len(used) : -1])
        weights[used] += found[: len(used)] * self.priors[used]
        return np.vstack([weights, found[-1] * bias])


def prior(feature: Feature) -> float:
    if is_of_concepts(feature):
        return CONCEPT if feature[0] == feature[1] else CONCEPT_PAIR
    return WORD if len(feature) == 1 else PAIR


def fit_classes(space: Space, sentences: corpus.Corpus) -> Floats:
    """The log odds of each class against clean."""
    numbers = {kind: at + 1 for at, kinds in enumerate(sentences.kinds) for kind in kinds}
    labels = [0 if kind == "clean" else numbers[kind] for kind, _ in sentences.labelled]
    matrix = space.matrix([sentence for _, sentence in sentences.labelled] + sentences.background)
    counts = [CLAIM_WEIGHT if label else CLEAN_WEIGHT for label in labels]
    counts += [BACKGROUND_WEIGHT] * len(sentences.background)
    weights = space.fit(matrix, labels + [0] * len(sentences.background), counts, BIAS)
    return weights[:, 1:] - weights[:, :1]


def fit_kinds(space: Space, sentences: corpus.Corpus, kinds: list[str]) -> Floats:
    chosen = [(kinds.index(kind), one) for kind, one in sentences.labelled if kind in kinds]
    matrix = space.matrix([one for _, one in chosen])
    return space.fit(matrix, [label for label, _ in chosen], [1.0] * len(chosen), bias=0)[:-1]


def main(data: Path, spacy: Path) -> None:
    sentences = corpus.load(data)
    space = Space(sentences, spacy)
    weights = fit_classes(space, sentences)
    kinds = [fit_kinds(space, sentences, kinds) for kinds in sentences.kinds]
    counts = space.matrix([one for _, one in sentences.labelled]).sum(axis=0)
    tables = {
        "classes.bin": table.of_classes(list(space.columns), weights[:-1]),
        "kinds.bin": table.of_kinds(list(space.columns), kinds, counts),
    }
    for name, packed in tables.items():
        (corpus.CLAIMS / name).write_bytes(packed)
    checksum = zlib.crc32(b"".join(tables.values()))
    settings = Path("patterns/claims/model.toml")
    bias = [round(float(value), 2) for value in weights[-1]]
    trained = f"bias = {bias}\nchecksum = {checksum}\n"
    settings.write_text(re.sub(r"(?s)bias = .*", trained, settings.read_text()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
