"""The kernels against plain twins."""

import random

import numpy as np
import pytest
from datasketch import MinHash

from processors.duplicates import kernels
from processors.duplicates.passages import common_passages
from processors.duplicates.sketch import SCHEME, SEED, permutations
from processors.text.arrays import END, START, tokenize
from processors.text.lexicon import Lexicon
from processors.text.words import words
from tests.support.prose import prose


def fingerprint(text):
    return kernels.fingerprint(*tokenize(text)[1:], permutations())


def test_the_arrays_hold_the_words_of_the_plain_splitter():
    rng = random.Random(1)
    for _ in range(300):
        text = "".join(rng.choices("abİıёЖ好吃 ,.\n_-7Ａß😀\0", k=rng.randrange(40)))
        folded, _, found = tokenize(text)
        assert [folded[start:end] for start, end in zip(found[START], found[END], strict=True)] == words(text)


def test_set_kernels_agree_with_sets_and_minhash_with_datasketch():
    rng = np.random.default_rng(2)
    for size in (0, 1, 2, 7, 60, 3000):
        pool = rng.integers(2**32, size=size + 1)
        left, right = rng.choice(pool, size), rng.choice(pool, size)
        assert kernels.distinct(left).tolist() == sorted(set(left))
        shared = kernels.in_common(*(kernels.distinct(side).astype(np.uint32) for side in (left, right)))
        assert shared == len(set(left) & set(right))
        plain = MinHash(num_perm=kernels.BANDS * kernels.ROWS, seed=SEED, scheme=SCHEME, hashfunc=int)
        plain.update_batch(left.tolist())
        assert kernels.minhash(left, permutations()).tolist() == plain.hashvalues.tolist()


def test_there_is_a_shingle_for_each_distinct_run_of_three_words():
    for seed in range(20):
        found = prose(seed, seed * 30).split()
        assert len(fingerprint(" ".join(found))[0]) == len(set(zip(found, found[1:], found[2:], strict=False)))


def test_texts_with_a_whole_passage_in_common_always_share_a_key():
    for seed in range(200):
        passage = prose(seed, kernels.PASSAGE_WORDS)
        one, other = (f"{prose(f'{seed}{n}a')} {passage} {prose(f'{seed}{n}b')}" for n in range(2))
        assert set(fingerprint(one)[1]) & set(fingerprint(other)[1])


@pytest.mark.parametrize(
    ("text", "other", "passages"),
    [
        ("Wow. The soup was COLD, sadly! Never again", "I say the soup was cold", ["The soup was COLD"]),
        ("总之房间非常干净整洁，很好", "房间非常干净整洁啊", ["房间非常干净整洁"]),
        ("only two words", "two words match", []),
    ],
)
def test_passages_in_common_keep_the_copy_s_own_spelling(text, other, passages):
    assert [text[start:end] for start, end in common_passages(text, other)] == passages


def test_a_lexicon_finds_the_longest_entry_as_a_plain_search_does():
    rng = random.Random(3)

    def phrase(most):
        return ["".join(rng.choices("abc", k=rng.randint(1, 2))) for _ in range(rng.randint(1, most))]

    for _ in range(100):
        entries, text, expected, at = sorted({tuple(phrase(3)) for _ in range(12)}), phrase(30), [], 0
        while at < len(text):
            size, label = max(
                ((len(e), n) for n, e in enumerate(entries) if tuple(text[at : at + len(e)]) == e), default=(0, 0)
            )
            expected += [[at, at + size, label]] if size else []
            at += size or 1
        lexicon = Lexicon({str(n): " ".join(entry) for n, entry in enumerate(entries)})
        assert lexicon.find(tokenize(" ".join(text))).tolist() == expected


def test_a_lexicon_takes_endings_and_stops_at_punctuation():
    lexicon = Lexicon({"a": "wait*, dish(|es), wine list, 服务"})
    assert lexicon.find(tokenize("Waiters await dishes, dished wine. List 好服务"))[:, 0].tolist() == [0, 2, 7]
