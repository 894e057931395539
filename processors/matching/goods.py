"""A product's record or mention, read into words, model codes and sizes."""

import re
import tomllib
from importlib.resources import files

import msgspec

from processors.matching.profiles import latin, lower, pieces
from processors.text.words import HAN
from topics.objects import Mention, aliases_of

_DATA = tomllib.loads((files("processors.matching") / "goods.toml").read_text("utf-8"))
_UNITS = {unit: (measure, size) for measure, units in _DATA["units"].items() for unit, size in units.items()}
_COLOURS = {latin(word): colour for colour, words in _DATA["colours"].items() for word in (colour, *words.split())}

_SIZE = re.compile(rf"(?<![\d.])(\d{{1,6}}(?:[.,]\d{{1,3}})?)[ -]?({'|'.join(_UNITS)})(?![a-zа-я\d])")
_IN_CODE = re.compile(r"(?:^|[^a-z])[a-z]{1,4}-?$|\d-$").search
_SEAM = re.compile(
    r"(?<=[a-z]{3})(?=[A-Z])|(?<=[а-яё])(?=[A-Za-zА-Я])"
    r"|(?<=[A-Za-z]{2})(?=[а-яА-Я]{2})|(?<=[А-Я]{3})(?=[а-я]{3})"
)
_STRAY = re.compile(r"(?<![А-Я])[АВЕКМНОРСТХ](?=[a-z]{2})")
_LOOK_ALIKES = str.maketrans("АВЕКМНОРСТХ", "ABEKMHOPCTX")
_WORD = re.compile(rf"[{HAN}]+|[^\W\d_{HAN}]+|\d+(?:\.\d+)?")
_LATIN = re.compile("[a-z]+")
_OTHER_SCRIPT = re.compile(f"[а-я{HAN}]").search
_CHUNK = re.compile(r"[a-z\d]+(?:[-/.][a-z\d]+)*")
_PUNCTUATION = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"\d+")
_YEAR = re.compile(r"(?<![\w-])(?:19[5-9]|20[0-3])\d(?![\w-])")
_PLUS = re.compile(r"([a-z]+) ?(\d+)(?:\+(?!\w)| ?ply?us\b)")
_LONGEST_NAME, _LONGEST_TEXT, _LONGEST_LABEL, _ALIASES = 300, 600, 40, 10


class Product(msgspec.Struct, gc=False):
    name: str  # letters and digits alone
    text: str  # the same of the name with all attributes
    labels: tuple[str, ...]  # the same of each attribute that could be another name
    words: tuple[str, ...]  # of the name
    line: tuple[str, ...]  # its Latin words, if the rest is in another script: the brand and the product line
    other_words: tuple[str, ...]  # of the attributes
    codes: tuple[str, ...]  # of the name and the short attributes
    stated: tuple[str, ...]  # those of the attributes, which are most likely the product's own
    numbers: tuple[str, ...]  # of the name, sizes aside
    all_numbers: frozenset[str]
    plus: frozenset[tuple[str, str]]  # each word and number that a plus follows, as in S21+ or Note 10 Plus
    sizes: dict[str, set[float]]
    years: frozenset[str]
    colours: frozenset[str]
    barcode: str
    aliases: tuple[str, ...]  # as `name`


def read_product(record: Mention) -> Product:
    given = (record.name or "")[:_LONGEST_NAME]
    name, sizes = _without_sizes(given)
    barcode, texts, labels, names = "", list[str](), list[str](), list[str]()
    aliases = [alias[:_LONGEST_NAME] for alias in aliases_of(record)[:_ALIASES]]
    for key, value in (*sorted(record.attributes.items()), *(("alias", alias) for alias in aliases)):
        if key.lower() in _DATA["barcodes"]:
            barcode = "".join(_NUMBER.findall(str(value)[:_LONGEST_LABEL])).lstrip("0")
        elif type(value) in (str, int) and key.lower() not in _DATA["unread"] and len(texts) < 10:
            text = "" if "://" in str(value) else str(value)[:_LONGEST_TEXT]
            texts.append(latin(_unglued(text)))
            labels += texts[-1:] if len(text) <= _LONGEST_LABEL else []
            names += [text] if _LONGEST_LABEL // 2 < len(text) <= _LONGEST_NAME // 2 else []
    rest, label = " ".join(texts)[: 2 * _LONGEST_TEXT], " ".join(labels)
    words = pieces(_WORD.findall(name))
    squeezed = _PUNCTUATION.sub("", name)
    return Product(
        squeezed,
        f"{squeezed} {_PUNCTUATION.sub('', rest)}",
        tuple(_PUNCTUATION.sub("", _without_sizes(text)[0]) for text in names),
        words,
        tuple(dict.fromkeys(_LATIN.findall(_unglued(given).lower()))) if _OTHER_SCRIPT(given) else (),
        pieces(_WORD.findall(rest)),
        _codes(f"{label} {name}"),
        _codes(label),
        tuple(dict.fromkeys(n.lstrip("0") for n in _NUMBER.findall(name))),
        frozenset(n.lstrip("0") for n in _NUMBER.findall(f"{name} {rest}")),
        frozenset(_PLUS.findall(name)),
        sizes,
        frozenset(_YEAR.findall(name)),
        frozenset(_COLOURS[word] for word in words if word in _COLOURS),
        barcode if len(barcode) >= 7 else "",
        tuple(_PUNCTUATION.sub("", _without_sizes(alias)[0]) for alias in aliases),
    )


def _unglued(text: str) -> str:
    """Part words that lost their space, and mend Latin words that were begun with a Cyrillic letter."""
    if text.isascii():
        return text
    return _SEAM.sub(" ", _STRAY.sub(lambda found: found[0].translate(_LOOK_ALIKES), text))


def _codes(text: str) -> tuple[str, ...]:
    chunks = (_PUNCTUATION.sub("", chunk) for chunk in _CHUNK.findall(text))
    return tuple(dict.fromkeys(chunk for chunk in chunks if 4 <= len(chunk) <= 24 and not chunk.isalpha()))[:12]


def _without_sizes(name: str) -> tuple[str, dict[str, set[float]]]:
    sizes: dict[str, set[float]] = {}
    text = lower(_unglued(name))

    def take(found: re.Match[str]) -> str:
        if found[2].isascii() and _IN_CODE(text[: found.start()]):
            return found[0]
        measure, unit = _UNITS[found[2]]
        sizes.setdefault(measure, set()).add(round(float(found[1].replace(",", ".")) * unit, 3))
        whole, _, fraction = found[1].partition(",")
        if fraction and whole != "0" and text[: found.start()][-1:].strip():  # XM-11,10л may be 10 litres of XM-11
            sizes[measure].add(int(fraction) * unit)
            return f"{whole} "
        return " "

    return latin(_SIZE.sub(take, text)), sizes
