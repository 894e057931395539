"""The peer for de-duplication: datasketch's MinHash LSH in memory, with a fast hash and three-word shingles."""

from collections.abc import Iterable, Iterator
from typing import Any
from zlib import crc32

from datasketch import MinHash, MinHashLSH

_SIMILARITY, _MIN_WORDS = 0.5, 10


class MinHashIndex:
    def __init__(self) -> None:
        self._lsh, self._signatures = MinHashLSH(threshold=_SIMILARITY), list[Any]()

    def add(self, texts: Iterable[str]) -> Iterator[bool]:
        """Index a batch of texts, and yield for each whether its signature is close to an earlier one's."""
        batch, known = [text.lower().encode().split() for text in texts], self._signatures
        shingles = ([b" ".join(run) for run in zip(w, w[1:], w[2:], strict=False)] for w in batch)
        for words, signature in zip(batch, MinHash.bulk(shingles, hashfunc=crc32), strict=True):
            is_copy = False
            if len(words) >= _MIN_WORDS:
                is_copy = any(signature.jaccard(known[other]) >= _SIMILARITY for other in self._lsh.query(signature))
                self._lsh.insert(len(known), signature, check_duplication=False)
                known.append(signature)
            yield is_copy
