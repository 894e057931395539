"""The form in which texts are compared: one spelling, and only the author's own words."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np

from processors.duplicates import kernels
from processors.text.arrays import END, PAUSE, Array, Tokens
from processors.text.lexicon import Lexicon
from processors.text.scripts import simplified
from processors.text.words import fold

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_ACCENTED_LETTERS = (*range(0xC0, 0x250), *range(0x370, 0x400), *range(0x1E00, 0x1F00))  # Latin and Greek
_ENDS_A_LABEL = re.compile(r" *[:\n(\d]").match
_LONGEST_CLICHE = 60  # words or Chinese characters


def respell(tokens: Tokens) -> Tokens:
    """The same words without accents, look-alike letters or traditional characters. `folded` stays as it is."""
    chars, words = kernels.respell(tokens.chars, tokens.words, _spelling())
    return tokens._replace(chars=chars, words=words)


def respell_text(text: str) -> str:
    """As `respell`, for text that is not split into words."""
    return fold(text).translate(_spelling_by_code())


def without_reply(tokens: Tokens) -> Tokens:
    """Respelled tokens up to where an owner's reply was pasted after them."""
    for first, past, is_opening in _lexicon("reply_labels", "reply_openings").find(tokens).tolist():
        follows_pause, ends_label = (
            tokens.words[PAUSE, first],
            _ENDS_A_LABEL(tokens.folded, tokens.words[END, past - 1]),
        )
        if first and (follows_pause if is_opening else ends_label):
            return tokens._replace(words=tokens.words[:, :first].copy())
    return tokens


def telling_words(tokens: Tokens) -> int:
    """How many respelled words are not stock words. In a text that is too long for a cliché, all count."""
    if (count := tokens.words.shape[1]) > _LONGEST_CLICHE:
        return int(count)
    return kernels.weight_outside(tokens.words, _lexicon("stock_words").find(tokens)) // 2


@cache
def _lexicon(*names: str) -> Lexicon:
    return Lexicon({name: respell_text(",".join(_LISTS[name].values())) for name in names})


@cache
def _spelling_by_code() -> dict[int, str]:
    han = "".join(map(chr, range(0x3400, 0xA000)))
    spelling = {code: unicodedata.normalize("NFD", chr(code))[0] for code in _ACCENTED_LETTERS}
    spelling |= {ord(old): new for old, new in zip(han, simplified(han), strict=True) if old != new and new <= "\uffff"}
    alike = {ord(pair[0]): pair[1] for pair in _LISTS["look_alikes"].split()}
    return {code: letter.translate(alike) for code, letter in spelling.items()} | alike


@cache
def _spelling() -> Array:
    """The same as an array over the Basic Multilingual Plane."""
    table = np.arange(2**16, dtype=np.uint32)
    table[list(_spelling_by_code())] = list(map(ord, _spelling_by_code().values()))
    return table
