"""Word lists, and the plain spelling in which they are matched."""

import random

import pytest

from processors.text.arrays import PAUSE, tokenize
from processors.text.lexicon import Lexicon, forms
from processors.text.plain import plain_tokens
from processors.text.words import words


def test_choices_may_stand_anywhere_in_an_entry():
    assert forms("(a|the) dish(|es), wait*") == ["a dish", "a dishes", "the dish", "the dishes", "wait*"]


def test_plain_spelling_keeps_each_character_s_place():
    tokens = plain_tokens("Çok GÜZEL, xopoшo, copy 滿意")
    assert "".join(map(chr, tokens.chars)) == "cok guzel, хорошо, copy 满意"
    assert tokens.words.tolist() == tokenize("cok guzel, хорошо, copy 满意").words.tolist()


@pytest.mark.parametrize("seed", range(10))
def test_the_longest_entry_wins_as_in_a_plain_search(seed):
    rng = random.Random(seed)

    def phrase(most, gaps):
        some = ("".join(rng.choices("aб", k=rng.randint(1, 3))) + rng.choice(gaps) for _ in range(rng.randint(1, most)))
        return "".join(some).strip()

    entries = sorted({phrase(3, [" "]) + rng.choice(["", "", "*"]) for _ in range(rng.randrange(30))})
    text = phrase(200, [" ", " ", " ", ", "])
    given, pauses, expected, first = words(text), tokenize(text).words[PAUSE], [], 0
    while first < len(given):
        fits = []
        for label, entry in enumerate(entries):
            past = first + len(entry.split())
            there = " ".join(given[first:past])
            fitting = there.startswith(entry[:-1]) if entry.endswith("*") else there == entry
            if fitting and not pauses[first + 1 : past].any():
                fits.append((len(entry.rstrip("*")), not entry.endswith("*"), past, label))
        expected += [[first, *max(fits)[2:]]] if fits else []
        first = max(fits)[2] if fits else first + 1
    assert Lexicon({entry: entry for entry in entries}).find(tokenize(text)).tolist() == expected
