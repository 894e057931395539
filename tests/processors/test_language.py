"""Naming a text's language."""

import pytest

from processors.text.language import detect_language, language_code

TEXTS = {
    "en": [
        "Lovely döner, and the çay was free",
        "Awesome",
        "OK",
        "Superrrrrr!!!",
        "We took the ferry to Kadıköy for it",
        "¯\\_(ツ)_/¯ fine",
    ],
    "ru": ["Купил Samsung Galaxy, доволен", "Норм", "Ужасно", "Отстой https://shop.test/catalog/item/reviews/page"],
    "tr": ["Kargo hizli geldi tesekkurler", "BAYILDIM, ŞAHANE", "İyi", "harikaaaa"],
    "zh": ["iPhone 很好用", "這家餐廳的服務非常親切", "好", "奈雪の茶的面包很好吃，环境也不错"],
    "ar": ["الطعام لذيذ والخدمة ممتازة"],
    "az": ["Çox gözəl yerdir, yeməklər dadlıdır"],
    "be": ["Вельмі смачна, і цэны прыемныя"],
    "bg": ["Храната беше много вкусна и обслужването е бързо"],
    "de": ["Das Essen ist sehr gut und nicht teuer", "Sehr gut"],
    "el": ["Πολύ καλό"],
    "es": ["Servicio pésimo, la comida estaba fría y nadie nos atendió."],
    "fa": ["غذا خیلی خوشمزه بود و کارکنان مهربان بودند"],
    "fr": ["Service client catastrophique,\ncompte bloqué depuis trois semaines."],
    "ja": ["料理がとても美味しい", "ラーメン最高"],
    "ko": ["맛있어요"],
    "nl": ["Het eten was koud en de bediening is traag"],
    "uk": ["Дуже смачно, і ціни приємні"],
    None: ["10/10 👍", "", "https://shop.test/x", "\ud800"],
}


@pytest.mark.parametrize(("language", "text"), [(code, text) for code, texts in TEXTS.items() for text in texts])
def test_a_text_s_language_is_named(language, text):
    assert detect_language(text) == language


def test_a_plain_text_in_one_of_the_four_needs_no_model(monkeypatch):
    monkeypatch.delattr("processors.text.language._model")
    texts = ["The soup was good and they were very kind", "Мы довольны", "Çok beğendim", "很好吃"]
    assert list(map(detect_language, texts)) == ["en", "ru", "tr", "zh"]


def test_a_tag_names_its_language_however_it_is_written():
    assert [language_code(tag) for tag in ("en-GB", "EN", "eng", "zh_Hant", " pt-BR")] == ["en", "en", "en", "zh", "pt"]
