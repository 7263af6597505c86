"""The labelled sentences, read by the scanner's own code."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from features import Sentence

HERE = Path(__file__).parent
CLAIMS = HERE.parents[1] / "src/scan/claims"
CLASSES = ["financial", "statement", "personal"]
BACKGROUND = ["germeval-de", "wikigold-en", "wnut17-en"]
# Dependencies under the MIT licence, whose manuals and code stand for technical text.
CRATES = ["aho-corasick", "base64", "proptest", "rand", "regex-syntax", "serde_json", "toml"]
PARAGRAPHS_PER_FILE = 25


@dataclass
class Corpus:
    # For each class, in the scanner's order.
    kinds: list[list[str]]
    labelled: list[tuple[str, Sentence]]
    # News, posts and manuals. Nearly all are clean, and they show the model what ordinary words are.
    background: list[Sentence]


def own_sentences() -> Iterator[tuple[str, str]]:
    for path in sorted(HERE.glob("*.txt")):
        kind = ""
        for line in path.read_text().splitlines():
            if line.startswith("["):
                kind = line.strip("[]")
            elif not line.startswith("# "):
                yield kind, line
    for line in (CLAIMS / "examples.txt").read_text().splitlines()[1:]:
        kind, _, text = line.partition(" ")
        yield kind, text.replace("{", "").replace("}", "")


def clean_drafts(data: Path) -> Iterator[tuple[str, str]]:
    """A phone number or an address makes no sentence a claim."""
    for draft in map(json.loads, (data / "business-drafts.jsonl").read_bytes().splitlines()):
        if draft["label"] in ("clean", "personal") and "sensitive" not in draft["kinds"]:
            yield "clean", draft["text"]


def technical_texts() -> Iterator[str]:
    metadata = subprocess.check_output(["cargo", "metadata", "--format-version=1"])
    packages = json.loads(metadata)["packages"]
    manifests = {package["name"]: Path(package["manifest_path"]) for package in packages}
    for folder in (manifests[name].parent for name in CRATES):
        yield from (folder / "README.md").read_text().split("\n\n")
        for path in sorted(folder.glob("src/*.rs")):
            source = re.sub(r"(?m)^ *//[/!]? ?", "", path.read_text())
            yield from source.split("\n\n")[:PARAGRAPHS_PER_FILE]


def load(data: Path) -> Corpus:
    labels, texts = zip(*own_sentences(), *clean_drafts(data), strict=True)
    files = [(data / f"{name}.jsonl").read_bytes() for name in BACKGROUND]
    others = [json.loads(line)["text"] for file in files for line in file.splitlines()]
    others += dict.fromkeys(technical_texts())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "texts.json"
        path.write_text(json.dumps([*texts, *others]))
        command = ["cargo", "test", "--quiet", "--lib", "claims::export", "--", "--ignored"]
        subprocess.run(command, env={**os.environ, "CLAIMS_TEXTS": str(path)}, check=True)
        export = json.loads(path.read_text())
    read = [[Sentence(**sentence) for sentence in text] for text in export["texts"]]
    labelled = []
    for label, sentences in zip(labels, read, strict=False):
        # The label of a longer text does not say which of its sentences earned it.
        if label == "clean" or len(sentences) == 1:
            labelled += [(label, sentence) for sentence in sentences]
        else:
            words = [word for sentence in sentences for word in sentence.words]
            concepts = [name for sentence in sentences for name in sentence.concepts]
            labelled.append((label, Sentence(words, list(dict.fromkeys(concepts)))))
    return Corpus(
        [[kind for of, kind in export["kinds"] if of == name] for name in CLASSES],
        labelled,
        [sentence for text in read[len(labels) :] for sentence in text],
    )
