"""Sites, phone numbers, e-mail addresses and messenger handles in a folded text."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

_ENDINGS = "com|net|org|info|biz|io|me|ly|co|cc|top|xyz|site|online|shop|club|ru|su|рф|tr|cn"
_LABELS = r"(?:[a-z0-9а-я-]{1,63}\.){1,5}"
_LINK = re.compile(
    rf"(?:(?:https?://|(?<![a-z])www\.)({_LABELS}[a-z0-9а-я]+)"
    rf"|(?<![a-z0-9а-я@.-])({_LABELS}(?:{_ENDINGS}))(?![a-zа-яçğöşü]))(/?[/?#]\w)?"
)
_DOTTED = re.compile(rf"\.(?:(?<=www\.)|(?:{_ENDINGS})(?![a-zа-я]))")
_HOST = re.compile(r"(?:\w+://)?(?:www\.)?([^/:?#]*)")

_FREE_MAIL = "gmail|g mail|yahoo|outlook|hotmail|proton(?:mail)?|icloud|aol|gmx|yandex|mail|bk|inbox|qq|163|126"
_EMAIL = re.compile(
    r"(?<![a-z0-9._+-])([a-z0-9._+-]{1,64})"
    rf"(?:(?: ?@ ?| ?[(\[{{] ?(?:at|@) ?[)\]}}] ?| at )({_FREE_MAIL})\W{{1,3}}(?:dot\W{{1,3}})?(?:com|ru|me|net|c0m)\b"
    r"|(?:@| ?[(\[]at[)\]] ?)[a-z0-9-]{1,63}(?:\.| ?[(\[]dot[)\]] ?| dot )[a-z]{2})"
)
_HANDLE = re.compile(
    r"(?<![a-z0-9._+-])@([a-z]\w{3,})|(?:微信|薇信|威信|qq|vx|v信|加v)号?\W{0,2}[a-z0-9_-]{5}"
    r"|\b(?:telegram|instagram|insta|ig|snapchat|skype|wechat|телеграм+|тг)(?: id)?"
    r"(?: ?: ?[a-z]\w{3}|\W{1,3}[a-z]+[_0-9]\w)"
)

NUMBER = re.compile(r"[0-9](?:[ ().-]{0,2}[0-9]){6,}")
REFERENCE = re.compile(
    r"(?:order|invoice|booking|tracking|reference|ref\b|ticket|receipt|serial|imei|заказ|чек|договор|трек|накладн|заявк"
    r"|sipari[şs]|takip|fatura|订单|单号|编号)\D{0,16}$"
)
"""What stands before the number of an order or the like."""
_PHONE_SHAPE = re.compile(
    r"(?:1[ .-]?)?\(?\d{3}(?:\) ?|[.-])\d{3}[.-]\d{4}"  # North America
    r"|[78][ (-]{1,2}\d{3}[ )-]{1,2}\d{3}[ -]?\d\d[ -]?\d\d|89\d{9}"  # Russia
    r"|0[ (]{0,2}[2-58]\d\d[ )-]{1,2}\d{3}[ -]?\d\d[ -]?\d\d|05\d{9}"  # Türkiye
    r"|1[3-9]\d[ -]?\d{4}[ -]?\d{4}|400-?\d{3}-\d{4}|0\d{2,3}-\d{7,8}"  # China
)
_SERVICE_LINE = re.compile(r"1?8(?:00|33|44|55|66|77|88)\d{7}|[78]800\d{7}|(?:0|90|44)8(?:00|50)\d{6,7}|400\d{7}")
_ANY_CONTACT = re.compile(
    rf"(?:https?://|www\.)[!-~]*|(?<![a-z0-9._+-])[a-z0-9._+-]{{0,64}}@[a-z0-9._-]+|{_LINK.pattern}|{NUMBER.pattern}"
)
_DATE = re.compile(r"\d\d?[.-]\d\d?[.-](?:19|20)\d\d\b|(?:19|20)\d\d[.-]\d\d?[.-]\d\d?\b")


Account = Literal["desk", "work mail", "free mail", "handle"]
"""A desk is a company's support address or account. The others are some person's."""


class Site(NamedTuple):
    form: Literal["domain", "address", "page"]  # hotels.com, www.hotels.com or https://hotels.com, hotels.com/x
    start: int
    end: int


def may_name_site(text: str) -> bool:
    return "://" in text or _DOTTED.search(text) is not None


def sites(text: str, allowed: Iterable[str]) -> Iterator[Site]:
    """Those that are not allowed."""
    own = tuple(f".{found[1]}" for address in allowed if (found := _HOST.match(address.lower())))
    for link in _LINK.finditer(text):
        if not f".{link[1] or link[2]}".endswith(own):
            yield Site("page" if link[3] else "address" if link[1] else "domain", *link.span())


def phones(
    numbers: Iterable[re.Match[str]], min_digits: int, is_cued: Callable[[int], bool], own: Iterable[str]
) -> Iterator[str]:
    """The digits of those that have a plus, a national shape or a cue before them, and are not the object's own."""
    own_digits = [re.sub(r"\D", "", phone) for phone in own]
    for number in numbers:
        digits, start = re.sub(r"\D", "", number[0]), number.start()
        if not min_digits <= len(digits) <= 15 or _DATE.match(number[0]):
            continue
        if any(phone.endswith(digits[-9:]) for phone in own_digits):
            continue
        before = number.string[max(0, start - 28) : start]
        if before.endswith("+") or (
            not REFERENCE.search(before) and (_PHONE_SHAPE.fullmatch(number[0]) or is_cued(start))
        ):
            yield digits


def without_contacts(text: str) -> str:
    return _ANY_CONTACT.sub(" ", text)


def is_service_line(digits: str) -> bool:
    return _SERVICE_LINE.fullmatch(digits) is not None


def accounts(text: str, desks: tuple[str, ...]) -> set[Account]:
    found: set[Account] = set()
    for mail in _EMAIL.finditer(text):
        found.add("free mail" if mail[2] else "desk" if mail[1].startswith(desks) else "work mail")
    for handle in _HANDLE.finditer(_EMAIL.sub(" ", text) if found else text):
        found.add("desk" if handle[1] and handle[1].endswith(desks) else "handle")
    return found
