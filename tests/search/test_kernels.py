"""Each compiled kernel beside its plain twin."""

import random
from collections import Counter

import numpy as np
import pytest

from processors.text import tokens
from processors.text.terms import IS_HAN, LETTERS, analyze, compose, folded_words, spans
from sinks.search.index.postings import Blocks, as_stream, encode, entries_of, follow, read
from sinks.search.query.kernels import best

PIECES = [*"ab İıЁё好吃面 ,-_'7Ａé\u0301\u0306й😀\xad", "running ", "kitapları ", "книгами ", "x" * 70]


def plain_tokens(text, reading):
    words, found = list(spans(compose(text).translate(LETTERS))), []
    for position, (word, _, end) in enumerate(words):
        found.append((analyze(word, reading)[:2], position))
        for after, start, _ in words[position + 1 : position + 2]:
            if IS_HAN(word) and IS_HAN(after) and start == end:
                found.append((analyze(word + after, reading)[:2], position))
    return found, len(words)


@pytest.mark.parametrize("cells", [4, 1 << 12])
def test_the_tokenizer_gives_the_terms_that_a_query_gets(cells, monkeypatch):
    monkeypatch.setattr(tokens, "_CELLS", cells)
    rng, tokenizer = random.Random(cells), tokens.Tokenizer()
    for _ in range(100):
        pieces = PIECES if rng.random() < 0.8 else "ab "
        texts = ["".join(rng.choices(pieces, k=rng.randrange(25))) for _ in range(rng.randint(1, 5))]
        readings = [rng.randrange(2) for _ in texts]
        made, expected = tokenizer(texts, np.array(readings)), list(map(plain_tokens, texts, readings))
        found = list(zip(map(tuple, made.terms[made.words].tolist()), made.positions.tolist(), strict=True))
        assert found == [token for own, _ in expected for token in own]
        assert made.counts.tolist() == [len(own) for own, _ in expected]
        assert made.lengths.tolist() == [length for _, length in expected]


def random_tokens(rng, slots, positions):
    return sorted({(rng.randrange(slots), rng.randrange(positions)) for _ in range(rng.choice((1, 5, 129, 2000)))})


def arrays(pairs):
    return np.array([slot for slot, _ in pairs], np.int64), np.array([place for _, place in pairs], np.int32)


@pytest.mark.parametrize("seed", range(30))
def test_postings_come_back_as_they_were_written(seed):
    rng = random.Random(seed)
    bounds = rng.choice((1, 300, 2**30)), rng.choice((1, 6, 2**24))
    lists = [random_tokens(rng, *bounds) for _ in range(3)]
    out, stops = encode(np.array([5, 6, 2**62]), np.cumsum(list(map(len, lists))), *arrays(sum(lists, [])))  # noqa: RUF017
    terms, starts = entries_of(stream := as_stream([out[: stops[-1]].tobytes()]))
    assert terms.tolist() == [5, 6, 2**62]
    for n, pairs in enumerate(lists):
        blocks = Blocks.of(stream, starts[n : n + 1], np.zeros(1, np.int64))
        assert list(zip(*blocks.tokens()[:2], strict=True)) == pairs

        slots, counts = np.empty(blocks.postings, np.int64), np.empty(blocks.postings, np.int32)
        read(stream, blocks.rows, 0, slots, counts, 0)
        assert dict(zip(slots, counts, strict=True)) == Counter(slot for slot, _ in pairs)

        slots, positions = arrays(before := sorted({*lists[0], *((s, p - 1) for s, p in pairs[::7])}))
        kept, held = follow(stream, blocks.rows, 0, slots, positions, 1, 0, 0)[1], set(pairs)
        assert list(zip(slots[:kept], positions[:kept], strict=True)) == [
            (s, p) for s, p in before if (s, p + 1) in held
        ]


@pytest.mark.parametrize("seed", range(20))
def test_the_heap_keeps_what_a_sort_would(seed):
    rng = np.random.default_rng(seed)
    values, keys = rng.choice([-np.inf, 0, 1, 2.5, 7], 200), rng.permutation(200)
    order = sorted(range(200), key=lambda n: (-values[n], keys[n]))
    last, heap = int(rng.integers(200)), np.empty(rng.integers(1, 60), np.int64)
    size = best(values, np.arange(200), keys, values[order[last]], keys[order[last]], heap)
    assert heap[:size].tolist() == order[last + 1 :][: len(heap)]


@pytest.mark.parametrize(
    "forms",
    [
        "ürün ürünü ürünlerin urunun",
        "fiyat fiyatı FİYATLAR fiyata",
        "oda odası odalarda odayı",
        "otel oteli otele oteller",
        "servis servisi serviste",
        "kitap kitabı kitaplardan",
    ],
)
def test_the_forms_of_a_turkish_word_share_a_stem(forms):
    assert len({analyze(word, 1).stem for word in folded_words(forms)}) == 1
