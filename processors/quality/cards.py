"""Payment card numbers."""

import re

from processors.quality.contacts import REFERENCE

_GROUPED = re.compile(r"(?<!\d)(?:\d{4}([ .-]{1,2})(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})|\d{14,19})(?!\d)", re.ASCII)
_NETWORKS = re.compile(
    r"(?:4\d|5[0-8]|2[2-7]|35|6\d|86|9[78])\d{14}"  # Visa, Mastercard, Mir, JCB, Discover, UnionPay, Troy and others
    r"|3[47]\d{13}|3[068]\d{12}|62\d{15,17}"  # American Express, Diners Club, and UnionPay's longer ones
)
_CARD = re.compile(r"(?:card|visa|amex|карт|kart|卡)\D{0,16}$")


def has_card(number: re.Match[str]) -> bool:
    """Whether a run of digits holds one. A tenth of all order numbers pass the check digit, so their label counts."""
    text = number.string
    for found in _GROUPED.finditer(text, number.start(), number.end() + 1):
        digits, before = re.sub(r"\D", "", found[0]), text[max(0, found.start() - 28) : found.start()]
        if _NETWORKS.fullmatch(digits) and _passes_luhn(digits):
            reference, card = REFERENCE.search(before), _CARD.search(before)
            if not reference or (card and card.start() > reference.start()):
                return True
    return False


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + n % 2), 10)) for n, digit in enumerate(reversed(digits))) % 10 == 0
