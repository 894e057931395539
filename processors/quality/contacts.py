"""Links, phone numbers and messenger handles in a folded text."""

import re
from collections.abc import Iterable, Iterator

_ENDINGS = "com|net|org|info|biz|io|me|ly|co|cc|top|xyz|site|online|shop|club|ru|su|рф|tr|cn"
_LABELS = r"(?:[a-z0-9а-я-]{1,63}\.){1,5}"
_LINK = re.compile(
    rf"(?:https?://|(?<![a-z])www\.)({_LABELS}[a-z0-9а-я]+)|(?<![a-z0-9а-я@.-])({_LABELS}(?:{_ENDINGS}))(?![a-zа-яçğöşü])(/\w)?"
)
_DOTTED = re.compile(rf"\.(?:(?<=www\.)|(?:{_ENDINGS})(?![a-zа-я]))")
_HANDLE = re.compile(r"@[a-z]\w{3}|(?:微信|qq|vx|加v)号?\W{0,2}[a-z0-9_-]{5}")
_NUMBER = re.compile(r"[0-9](?:[ ().-]{0,2}[0-9]){6,}")
_PHONE_SHAPE = re.compile(
    r"(?:1[ .-]?)?\(?\d{3}(?:\) ?|[.-])\d{3}[.-]\d{4}"  # North America
    r"|[78][ (-]{1,2}\d{3}[ )-]{1,2}\d{3}[ -]?\d\d[ -]?\d\d|89\d{9}"  # Russia
    r"|0[ (]{0,2}[2-58]\d\d[ )-]{1,2}\d{3}[ -]?\d\d[ -]?\d\d|05\d{9}"  # Türkiye
    r"|1[3-9]\d[ -]?\d{4}[ -]?\d{4}|400-?\d{3}-\d{4}|0\d{2,3}-\d{7,8}"  # China
)
_NOT_A_PHONE = re.compile(r"(?:order|invoice|booking|tracking|заказ|чек|договор|sipariş|takip|订单|单号)\D{0,12}$")
_DATE = re.compile(r"\d\d?[.-]\d\d?[.-](?:19|20)\d\d\b|(?:19|20)\d\d[.-]\d\d?[.-]\d\d?\b")
_HOST = re.compile(r"(?:\w+://)?(?:www\.)?([^/:?#]*)")


def hosts(text: str, allowed: Iterable[str]) -> Iterator[bool]:
    """For each foreign host, whether it is a link. A bare domain, as in "booked on hotels.com", is not."""
    if "://" in text or _DOTTED.search(text):
        own = [f".{found[1]}" for address in allowed if (found := _HOST.match(address.lower()))]
        for link in _LINK.finditer(text):
            if not f".{link[1] or link[2]}".endswith(tuple(own)):
                yield bool(link[1] or link[3])


def has_phone(text: str, min_digits: int, cue_ends: list[int], own: Iterable[str]) -> bool:
    """A number counts if it has a plus, a national shape or a cue before it, and is not the object's own."""
    for number in _NUMBER.finditer(text):
        digits, start = re.sub(r"\D", "", number[0]), number.start()
        if not min_digits <= len(digits) <= 15 or _DATE.match(number[0]):
            continue
        if any(re.sub(r"\D", "", phone).endswith(digits[-9:]) for phone in own):
            continue
        before = text[max(0, start - 24) : start]
        cued = any(0 <= start - end <= 16 for end in cue_ends)
        if before.endswith("+") or (not _NOT_A_PHONE.search(before) and (cued or _PHONE_SHAPE.fullmatch(number[0]))):
            return True
    return False


def has_handle(text: str) -> bool:
    return _HANDLE.search(text) is not None
