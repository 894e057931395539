"""Adverts and scams: what a text offers, and how it asks its reader to get in touch."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from processors.classifier.features import Features, features_of
from processors.classifier.model import Reading
from processors.quality import contacts
from processors.quality.rules import QualityRules
from processors.quality.speech import Speech
from processors.text.arrays import END, HASH, START, tokenize
from processors.text.lexicon import Span
from topics.reviews import Review

_LURE, _OFFER, _MOST = 2.0, 0.75, 4.5
"""The log-odds of spam for each different lure, for each offer or topic, and for all together."""
_SITE, _ACCOUNT, _GRIEVANCE = 1.5, 3.0, -1.5
"""Those for naming a site, for giving a person's address or handle, and for each degree of complaint."""

_SHORT = 150
"""A text of fewer features, which is about ten words, counts for less. "Please help" is too little to judge by."""

_SENTENCE_END = re.compile(r"[.!?]\s|[\n。]")
_NEAR = 60  # characters


class Evidence:
    """A complaint may say whom it is about and quote what they offered, so it is held to less."""

    def __init__(self, review: Review, features: Features, grievance: int, rules: QualityRules) -> None:
        self._features, self._grievance, self._rules = features, grievance, rules
        tokens, about = features.tokens, review.object
        text, has_site = tokens.folded, contacts.may_name_site(tokens.folded)
        self.signs = signs = rules.signs.spans(tokens)
        self.numbers = list(contacts.NUMBER.finditer(text))
        self._has_contacts = has_site or "@" in text or bool(self.numbers)

        allowed = (*rules.link.allowed, *(about.url if about else ()), review.url or "") if has_site else ()
        self._sites = list(contacts.sites(text, allowed)) if has_site else []
        self.link = any(site.form == "page" or (site.form == "address" and not grievance) for site in self._sites)
        self.phone = bool(self.numbers) and self._has_phone(about.phone if about else [])
        self._offers = list(filter(Speech(tokens, rules.context).is_own, signs["offer"])) if "offer" in signs else []
        wanted = "@" in text or self._offers or "lure" in signs or "topic" in signs
        self._accounts = contacts.accounts(text, rules.desks) - {"desk"} if wanted else set()

    @property
    def advertising(self) -> bool:
        if not self._offers or self._grievance:
            return False
        return self.link or self.phone or "handle" in self._accounts or self._offers_a_site()

    @property
    def scam(self) -> bool:
        if "lure" in self.signs:
            return self.link or self.phone or bool(self._accounts)
        if not self._accounts or self._offers:
            return bool(self._accounts)
        topics = self._distinct(self.signs.get("topic", ()))
        if topics and "free mail" in self._accounts:
            return True
        if not self._grievance and (topics > 1 or (topics and "handle" in self._accounts)):
            return True
        calls = Speech(self._features.tokens, self._rules.context).calls_on_reader()
        return calls and bool(topics or not self._grievance)

    @property
    def reading(self) -> Reading:
        """For the model. Contacts are left to the rules, which know whose they are and what is allowed."""
        features = self._features
        if self._has_contacts:
            features = features_of(tokenize(contacts.without_contacts(features.tokens.folded)))
        size = len(features.slots)
        return Reading(features.slots, math.sqrt(size / (size + _SHORT)), self._odds())

    def _odds(self) -> float:
        """What the lists and contacts add. A scam is written to read as a review, which n-grams take it for."""
        if not (self.signs or self._sites or self._accounts):
            return _GRIEVANCE * self._grievance
        lures = self._distinct(self.signs.get("lure", ()))
        quotes_offers = "offer" in self.signs and not self._offers
        if grievance := 2 if quotes_offers else self._grievance:
            return min(_LURE * lures, _MOST) + _GRIEVANCE * grievance
        offers = self._distinct([*self._offers, *self.signs.get("topic", ())])
        personal = bool(self._accounts - {"work mail"})
        return min(_LURE * lures + _OFFER * offers, _MOST) + _SITE * bool(self._sites) + _ACCOUNT * personal

    def _distinct(self, spans: Iterable[Span]) -> int:
        return len({self._features.tokens.words[HASH, first] for first, _ in spans})

    def _has_phone(self, own: list[str]) -> bool:
        tokens, rules = self._features.tokens, self._rules
        cues = tokens.words[END, rules.phone_cues.find(tokens)[:, 1] - 1].tolist()

        def is_cued(start: int) -> bool:
            return bisect_left(cues, start - 16) < bisect_right(cues, start)

        found = contacts.phones(self.numbers, rules.phone.min_digits, is_cued, own)
        return any(not (self._grievance and contacts.is_service_line(digits)) for digits in found)

    def _offers_a_site(self) -> bool:
        """In one sentence. "Buy now! Mine is from shop.com" is a customer's advice."""
        tokens = self._features.tokens
        offers = [int(tokens.words[START, first]) for first, _ in self._offers]
        return any(
            not _SENTENCE_END.search(tokens.folded, min(offer, site.end), max(offer, site.start))
            for site in self._sites
            for offer in offers[bisect_left(offers, site.start - _NEAR) : bisect_left(offers, site.end + _NEAR)]
        )
