"""Measure the secret scanner: recall, false alarms, start-up, and speed beside kingfisher.

Usage: compare.py PUBGATE CORPUS [SEED]      `make bench-secrets` sets up and runs this.

Only kingfisher's `scan` is called, so no finding is checked against its provider.
"""

import json
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from kingfisher_sdk import Scanner

HERE = Path(__file__).parent


def output_of(*command: str | Path, given: str = "") -> str:
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode > 1:
        raise SystemExit(f"{command[0]} failed")
    return done.stdout


def verdicts(pubgate: str, cases: str) -> list[str]:
    answers = output_of(pubgate, "scan", "--jsonl", "--only", "secret", given=cases)
    return [json.loads(line)["verdict"] for line in answers.splitlines()]


def recall(pubgate: str, seed: int) -> dict[str, Any]:
    cases = output_of(sys.executable, HERE / "gen_secrets.py", "--seed", str(seed))
    wrappings = [json.loads(line)["wrapping"] for line in cases.splitlines()]
    judged = verdicts(pubgate, cases)
    found = Counter(w for w, verdict in zip(wrappings, judged, strict=True) if verdict != "allow")
    share, worst = min((found[w] / count, w) for w, count in Counter(wrappings).items())
    return {
        "cases": len(judged),
        "found": found.total(),
        "blocked": judged.count("block"),
        "worst_wrapping": [worst, round(share, 4)],
    }


def false_alarms(pubgate: str, seed: int) -> dict[str, int]:
    generate = (sys.executable, "-B", HERE / "gen_harmless.py")
    judged = verdicts(pubgate, "".join(output_of(*generate, f"{seed}/{n}") for n in range(20)))
    return {"cases": len(judged), "flagged": len(judged) - judged.count("allow")}


def documentation(pubgate: str, corpus: str) -> dict[str, int]:
    report = json.loads(output_of(pubgate, "scan", "--only", "secret", "--format", "json", corpus))
    findings = report["findings"]
    return {
        "files": report["files"],
        "with_findings": len({finding["path"] for finding in findings}),
        "blocked": len({finding["path"] for finding in findings if finding["verdict"] == "block"}),
    }


def start_up_ms(pubgate: str) -> float:
    def one_run() -> float:
        start = time.perf_counter()
        output_of(pubgate, "scan", "--jsonl", given='{"text": "The API key is never logged."}')
        return time.perf_counter() - start

    return round(1000 * statistics.median(one_run() for _ in range(51)), 1)


def megabytes_per_second(corpus: str) -> dict[str, float]:
    ours = json.loads(output_of("cargo", "bench", "--quiet", "--bench", "secrets", "--", corpus))
    documents = [path.read_bytes() for path in sorted(Path(corpus).iterdir())]
    scanner = Scanner()

    def one_pass() -> float:
        start = time.process_time()
        for document in documents:
            scanner.scan(document)
        return time.process_time() - start

    peer = sum(map(len, documents)) / 1e6 / min(one_pass() for _ in range(3))
    return {**ours, "kingfisher": round(peer), "ratio": round(ours["secrets"] / peer, 2)}


def main() -> None:
    pubgate, corpus, *rest = sys.argv[1:]
    seed = int(rest[0]) if rest else int(time.time())
    figures = {
        "seed": seed,
        "accidents": recall(pubgate, seed),
        "harmless": false_alarms(pubgate, seed),
        "documentation": documentation(pubgate, corpus),
        "start_up_ms": start_up_ms(pubgate),
        "megabytes_per_second": megabytes_per_second(corpus),
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
