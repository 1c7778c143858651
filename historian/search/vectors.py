"""Each entry's vectors. They can be deleted at any time, and are then made again."""

import hashlib
import os
import re
import time
from collections.abc import Collection, Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from historian.protocols.entry import Entry
from historian.search.embedding_model import Embedder
from historian.search.history import History
from historian.storage.database import AMONG, Database, among

if TYPE_CHECKING:
    from historian.search.embedding_model import Vector

# Each component is stored as a byte. In a unit vector of this many dimensions, none comes near 0.5.
_SCALE = 254
_QUICK_ROWS = 500
WORDS = 60
MAX_PASSAGES = 32
_MOST_QUESTIONS = 6
_NOISE = re.compile(r"```.*?(?:```|\Z)|<?https?://\S+", re.S)
_BREAK = re.compile(r"(?<=[.?!])\s+|\n\s*\n|\n\s*[-*] ")


class Centres(NamedTuple):
    """One vector for each entry, the mean of its passages. Replaced whole, so that threads can share it."""

    filling: str  # changes when the table is emptied
    last: int
    keys: list[str]
    matrix: "Vector"


_centres: dict[Path, Centres] = {}


class Vectors:
    def __init__(self, history: History, model: Embedder, db: Database) -> None:
        self._history, self._path, self._model, self.db = history, db.path, model, db
        if self._state("model") != model.identity:
            with db.transaction():
                for table in ("centres", "passages", "unembedded", "vector_progress"):
                    db.execute(f"DELETE FROM {table}")
                filling = os.urandom(6).hex()
                db.execute("INSERT INTO vector_progress VALUES (?, ?, 0)", (model.identity, filling))

    def embed_changed(self, seconds: float, first: Collection[str] = ()) -> int:
        """Embed new and changed entries until the time is up. Returns how many are left."""
        deadline = time.monotonic() + seconds
        cursor, changed = self._history.changes(int(self._state("cursor")))
        if changed:
            with self.db.transaction():
                rows = [(key,) for key in changed]
                self.db.executemany("INSERT OR REPLACE INTO unembedded (key) VALUES (?)", rows)
                self.db.execute("UPDATE vector_progress SET cursor = ?", (cursor,))
        urgent = self.db.execute(f"SELECT rowid, key FROM unembedded WHERE key {AMONG}", (among(first),))
        place = {key: at for at, key in enumerate(first)}
        queue = sorted(urgent, key=lambda row: -place[row[1]])
        newest = "SELECT rowid, key FROM unembedded ORDER BY rowid DESC LIMIT 1"
        while time.monotonic() < deadline:
            queue = queue or self.db.execute(newest).fetchall()
            if not queue:
                break
            self._embed(*queue.pop())
        return int(self.db.execute("SELECT count(*) FROM unembedded").fetchone()[0])

    def centres(self, quick: bool = False) -> Centres:
        """With `quick`, many new rows are left for a caller that has the time."""
        filling = self._state("filling")
        known = _centres.get(self._path)
        if not known or known.filling != filling:
            known = Centres(filling, 0, [], np.empty((0, 0), np.float32))
        query = "SELECT number, key, vector FROM centres WHERE number > ? ORDER BY number LIMIT ?"
        if rows := self.db.execute(query, (known.last, _QUICK_ROWS if quick else -1)).fetchall():
            numbers, keys, blobs = zip(*rows, strict=True)
            new = _unpacked(b"".join(blobs), len(rows))
            matrix = np.concatenate([known.matrix, new]) if known.keys else new
            known = _centres[self._path] = Centres(filling, numbers[-1], [*known.keys, *keys], matrix)
        return known

    def nearest(self, vector: "Vector", centres: Centres, limit: int) -> list[str]:
        if len(centres.keys) <= limit:
            return centres.keys
        # einsum stays on this thread, where a matrix product would wake a pool of them.
        cosines = np.einsum("ij,j->i", centres.matrix, vector)
        return [centres.keys[at] for at in np.argpartition(cosines, -limit)[-limit:]]

    def likeness(self, vector: "Vector", keys: Collection[str]) -> dict[str, float]:
        """Half by the whole entry and half by its best passage, for those that have vectors."""
        query = f"SELECT key, vectors FROM passages WHERE key {AMONG}"
        scores = {}
        for key, blob in self.db.execute(query, (among(keys),)):
            cosines = (_unpacked(blob, len(blob) // len(vector)) @ vector).tolist()
            scores[key] = (cosines[0] + max(cosines[1:], default=cosines[0])) / 2
        return scores

    def sizes(self, keys: Collection[str], dimensions: int) -> dict[str, int]:
        """How many passages each has."""
        query = f"SELECT key, length(vectors) / {dimensions:d} FROM passages WHERE key {AMONG}"
        return dict(self.db.execute(query, (among(keys),)).fetchall())

    def _embed(self, rowid: int, key: str) -> None:
        record = self._history.by_key(key)
        texts = [text for text in passages(record.entry) if self._model.understands(text)] if record else []
        digest = hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]
        stale = not self.db.column("SELECT 1 FROM centres WHERE key = ? AND digest = ?", key, digest)
        vectors = [self._model.embed(text) for text in texts] if stale else []
        with self.db.transaction():
            # If the entry changed again meanwhile, it has another row, and is embedded again.
            self.db.execute("DELETE FROM unembedded WHERE rowid = ? AND key = ?", (rowid, key))
            if stale:
                self.db.execute("DELETE FROM centres WHERE key = ?", (key,))
                self.db.execute("DELETE FROM passages WHERE key = ?", (key,))
            if vectors:
                centre = np.sum(vectors, axis=0)
                row = (key, digest, _packed(centre / np.linalg.norm(centre)))
                self.db.execute("INSERT INTO centres VALUES (NULL, ?, ?, ?)", row)
                self.db.execute("INSERT INTO passages VALUES (?, ?)", (key, b"".join(map(_packed, vectors))))

    def _state(self, name: str) -> str:
        return "".join(str(row[0]) for row in self.db.execute(f"SELECT {name} FROM vector_progress"))


def _packed(vector: "Vector") -> bytes:
    return np.clip(np.rint(vector * _SCALE), -127, 127).astype(np.int8).tobytes()


def _unpacked(blob: bytes, rows: int) -> "Vector":
    return np.frombuffer(blob, np.int8).reshape(rows, -1) * np.float32(1 / _SCALE)


def passages(entry: Entry) -> list[str]:
    """The whole entry, its title and questions, then each passage under the title, fields' starts first."""
    cut = [list(islice(_pieces(text), MAX_PASSAGES)) for text in entry.texts()]
    whole = " ".join([f"{entry.title}.", *chain.from_iterable(cut)])
    pieces = islice(filter(None, chain.from_iterable(zip_longest(*cut))), MAX_PASSAGES)
    return [
        whole,
        entry.title,
        *entry.asked_as[:_MOST_QUESTIONS],
        *(f"{entry.title}. {piece}" for piece in pieces),
    ]


def _pieces(text: str) -> Iterator[str]:
    piece: list[str] = []
    for sentence in _BREAK.split(_NOISE.sub("", text)):
        words = sentence.split()
        if len(piece) >= WORDS // 10 and len(piece) + len(words) > WORDS:
            yield " ".join(piece)
            piece = []
        piece += words
    if len(piece) > 1:
        yield " ".join(piece)
