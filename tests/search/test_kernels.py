"""Each compiled kernel beside its plain twin."""

import random
from collections import Counter
from itertools import islice

import numpy as np
import pytest

from processors.text import tokens
from processors.text.compounds import split_words
from processors.text.letters import IS_HAN, compose
from processors.text.terms import analyze, completion_term
from sinks.search.index.impacts import Impacts, add_impacts, bits_of, bounding_norms, read_windows
from sinks.search.index.postings import Blocks, as_stream, encode, entries_of, follow, read
from sinks.search.query.kernels import best
from sinks.search.query.windows import TOGETHER, bound, count_bits, has_bits, members, take_promising
from sinks.search.records import key_of, keys_of

PIECES = [
    *"abB İıЁё好吃面環 ,-_'’.&+#*хß7Ａé\u0301\u0306й😀🏽🇹\xad",
    "AirFryer",
    "running ",
    "kitapları ",
    "книгами ",
    "x" * 70,
]


def plain_tokens(text, analyzer_id):
    words, found, position = split_words(compose(text)), set(), 0
    for word, after in zip(words, [*words[1:], None], strict=False):
        spellings = [(token.text, position + token.position) for token in word.parts + word.joins]
        if after and IS_HAN(word.whole) and IS_HAN(after.whole) and after.span.start == word.span.stop:
            spellings.append((word.whole + after.whole, position))
        for spelling, place in spellings:
            found |= {(term, place) for term in analyze(spelling, analyzer_id % tokens.NAME)[:2] if term}
            if analyzer_id >= tokens.NAME and not IS_HAN(spelling):
                found |= {(completion_term(spelling[: n + 1]), place) for n in range(len(spelling))}
        position += len(word.parts)
    return sorted(found), position


@pytest.mark.parametrize("cells", [4, 1 << 12])
def test_the_tokenizer_gives_the_terms_that_a_query_gets(cells, monkeypatch):
    monkeypatch.setattr(tokens, "_CELLS", cells)
    monkeypatch.setattr(tokens, "_POOL", cells)
    rng, tokenizer = random.Random(cells), tokens.Tokenizer()
    for _ in range(300):
        pieces = PIECES if rng.random() < 0.7 else [*"aB -.+1'", "abc", "Abc"]
        texts = ["".join(rng.choices(pieces, k=rng.randrange(25))) for _ in range(rng.randint(1, 5))]
        analyzer_ids = [rng.randrange(2) + rng.choice((0, tokens.NAME)) for _ in texts]
        made = tokenizer(texts, np.array(analyzer_ids))
        found = iter(zip(made.terms[made.entries].tolist(), made.positions.tolist(), strict=True))
        for text, analyzer_id, count, length in zip(texts, analyzer_ids, made.counts, made.lengths, strict=True):
            own = list(islice(found, count))
            assert (sorted(own), length) == plain_tokens(text, analyzer_id), text
            assert own == sorted(own, key=lambda token: token[1])
        spelled = np.flatnonzero(made.spellings)
        assert list(map(hash, made.spell(spelled))) == made.spellings[spelled].tolist()


def test_the_tokenizer_keeps_its_chunks_when_their_table_grows():
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefgh", k=4)) for _ in range(3000)]
    texts = [" ".join(words[start : start + 20]) for start in range(0, 3000, 10)]
    made = tokens.Tokenizer()(texts, np.zeros(len(texts), np.int64))
    assert len(made.chunks) == len(set(words))
    assert made.terms[made.entries].tolist() == [
        term for text in texts for term, _ in sorted(plain_tokens(text, 0)[0], key=lambda token: token[1])
    ]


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


@pytest.mark.parametrize("seed", range(6))
def test_a_few_tokens_are_followed_through_a_long_list_however_unevenly_it_is_spread(seed):
    rng, skew = random.Random(seed), (0.2, 1, 5)[seed % 3]
    pairs = sorted({(int(10**7 * rng.random() ** skew), 1) for _ in range(40_000)})
    out, stops = encode(np.array([5]), np.array([len(pairs)]), *arrays(pairs))
    blocks = Blocks.of(as_stream([out[: stops[-1]].tobytes()]), *np.zeros((2, 1), np.int64))
    asked = sorted({slot + rng.choice((0, 0, 1)) for slot, _ in (pairs[0], *rng.sample(pairs, 60), pairs[-1])})
    slots, positions = arrays([(slot, 0) for slot in asked])
    kept = follow(blocks.stream, blocks.rows, 0, slots, positions, 1, 0, 0)[1]
    assert slots[:kept].tolist() == sorted(set(asked) & {slot for slot, _ in pairs})


@pytest.mark.parametrize("seed", range(20))
def test_impacts_bound_each_window_and_windows_are_read_alone(seed):
    rng, documents = random.Random(seed), 3000
    base, pairs = rng.randrange(200), random_tokens(rng, 16 * rng.choice((20, 2800)), 5)
    out, stops = encode(np.array([5]), np.array([len(pairs)]), *arrays(pairs))
    blocks = Blocks.of(as_stream([out[: stops[-1]].tobytes()]), *np.zeros((2, 1), np.int64))
    lengths = np.random.default_rng(seed).integers(1, 99, (16, documents), np.int32)
    norms, counts = np.full((16, 2), (0.25, rng.random())), Counter(slot + 16 * base for slot, _ in pairs)
    weighed = Counter()
    for slot, count in counts.items():
        weighed[slot // 16] += count / (0.25 + norms[0, 1] * lengths[slot % 16, slot // 16])

    impacts = Impacts.empty(documents)
    add_impacts(blocks.stream, blocks.rows, base, lengths, bounding_norms(norms), 0, *impacts)
    assert impacts.bits.tolist() == bits_of(np.isin(np.arange(documents), list(weighed))).tolist()
    for window, top in enumerate(impacts.max_freqs):
        assert 0.9999 * (most := max(weighed[64 * window + n] for n in range(64))) <= top <= 1.0201 * most

    windows = sorted(rng.sample(range(len(impacts.bits)), rng.choice((1, 3, 30))))
    slots, found = np.empty(blocks.postings, np.int64), np.empty(blocks.postings, np.int32)
    size = read_windows(blocks.stream, blocks.rows, base, slots, found, 0, np.array(windows))
    assert list(zip(slots[:size], found[:size], strict=True)) == [p for p in counts.items() if p[0] // 1024 in windows]


@pytest.mark.parametrize("size", [0, 1, 64, 1000])
def test_bits_hold_what_flags_would(size):
    flags, out = np.random.default_rng(size).random(size) < 0.6, np.empty(size, np.int64)
    assert out[: members(bits_of(flags), out)].tolist() == np.flatnonzero(flags).tolist()
    assert has_bits(bits_of(flags), np.arange(size)).tolist() == flags.tolist()
    assert count_bits(bits_of(flags)) == flags.sum()


@pytest.mark.parametrize("seed", range(20))
def test_a_window_is_bounded_by_its_best_hit_and_the_highest_come_first(seed):
    rng, count = np.random.default_rng(seed), 1 + seed % 6
    holds, allowed = rng.random((count, 64 * 50)) < rng.choice((0.005, 0.1, 0.9)), rng.random(64 * 50) < 0.5
    allowed &= holds[:2].any(axis=0) == (seed % 4 > 0)
    bits, hits, words = np.array(list(map(bits_of, holds))), bits_of(allowed), np.arange(count)

    max_freqs, factors = rng.random((count, 50), np.float32) * 9, rng.random(count)
    holds[TOGETHER:] = True
    scores = (holds * np.repeat(max_freqs / (max_freqs + 1.2) * factors[:, None], 64, axis=1)).sum(axis=0)
    bounds = bound(hits, bits, max_freqs, words, factors, 1.2)
    assert bounds == pytest.approx(np.where(allowed, scores, -1).reshape(50, 64).max(axis=1), rel=1e-5)

    before, floor = bounds.copy(), float(rng.choice((0, 0.5)))
    taken = take_promising(bounds, floor, 5).tolist()
    assert len(taken) == min(5, (before >= floor).sum())
    assert taken == np.flatnonzero(bounds != before).tolist()
    assert all(before[window] >= bounds.max() for window in taken)


@pytest.mark.parametrize("seed", range(20))
def test_the_heap_keeps_what_a_sort_would(seed):
    rng = np.random.default_rng(seed)
    values, keys = rng.choice([-np.inf, 0, 1, 2.5, 7], 200), rng.permutation(200)
    order = sorted(range(200), key=lambda n: (-values[n], keys[n]))
    last, count = int(rng.integers(200)), int(rng.integers(1, 60))
    found = best(values, np.arange(200), keys, values[order[last]], keys[order[last]], count)
    assert found.tolist() == order[last + 1 :][:count]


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
    assert len({analyze(word, 1).stem for word in (one.whole for one in split_words(forms))}) == 1


def test_keys_are_the_same_one_at_a_time_and_many_at_once():
    texts = ["", "a:1", "çay 茶", "\ud800", *map(str, range(100))]
    assert keys_of(texts).tolist() == list(map(key_of, texts))
    assert keys_of([]).tolist() == []
