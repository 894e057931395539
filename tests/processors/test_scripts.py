"""Text in two scripts has one form."""

import random
import unicodedata

import pytest

from processors.text.scripts import romanized, simplified, sound_key
from processors.text.words import fold


def test_traditional_characters_are_simplified_in_place():
    assert simplified("麥當勞 Café, 臺灣") == "麦当劳 Café, 台湾"
    every = "".join(map(chr, range(0x4E00, 0xA000)))
    assert len(simplified(every)) == len(every)


def test_folding_a_text_is_folding_its_normal_form():
    rng = random.Random(1)
    for _ in range(2000):
        text = "".join(rng.choices("，！？：；（）～…\xa0\u3000好ａＢ㎏e\u0301и\u0306İё .", k=rng.randrange(8)))
        assert fold(text) == fold(unicodedata.normalize("NFKC", text))


def test_alphabets_become_ascii_and_chinese_stays_chinese():
    assert romanized("Зимородок Straße Çiğ 麵") == "zimorodok strasse cig 面"


@pytest.mark.parametrize(
    "spellings",
    [
        "Wai Вай Vay",
        "Thai Тай",
        "Хачапури Khachapuri Hachapuri",
        "Пицца Pizza",
        "Яндекс Yandex",
        "Джон Jon",
        "Центр Centr",
    ],
)
def test_spellings_of_one_word_share_a_key(spellings):
    assert len(set(map(sound_key, spellings.split()))) == 1


def test_other_words_and_numbers_keep_their_own_keys():
    assert len(set(map(sound_key, ["form", "farm", "shop", "chop", "100", "10"]))) == 6
