"""What redaction changes in transcripts that hold no secrets, and how its time grows on hostile text.

python -m benchmarks.redaction TRANSCRIPT.jsonl...
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from historian.protocols.text.redaction import redact, warm

HOSTILE = ["a", "sk-", "eyJ", "password=", "token: ", 'key="', "://a:", "aB3", "BEGIN PRIVATE KEY ", "mysql "]
HOSTILE += ["sqlcmd -P", "mysql -u a ", "a/b@c ", "a/a@", " --password ", "é\u200d", "sqlplus a/"]


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def seconds(texts: list[str]) -> float:
    start = time.process_time()
    for text in texts:
        redact(f"{text} ")  # not yet seen, so not remembered
    return time.process_time() - start


def main() -> None:
    records = [json.loads(line) for path in sys.argv[1:] for line in Path(path).read_bytes().splitlines()]
    texts = sorted(set(strings(records)))
    warm()
    changed = [(text, after) for text in texts if (after := redact(text)) != text]
    for text, after in changed:
        first = next(index for index, pair in enumerate(zip(text, after, strict=False)) if len(set(pair)) > 1)
        print(repr(text[max(0, first - 50) : first]), "→", repr(text[first : first + 50]))
    size = sum(map(len, texts))
    usual = seconds(texts) / size
    print(f"{len(changed)} of {len(texts)} texts changed; {size / 1e6:.1f} MB at {usual * 1e6:.2f} ms a KB")
    for unit in HOSTILE:
        small, large = (seconds([unit * (length // len(unit))]) / length for length in (20_000, 160_000))
        print(f"{unit!r}: {large / usual:.1f}x the usual time a byte; {large / small:.1f}x at 8x the size")


if __name__ == "__main__":
    main()
