"""The checks that need only the review itself."""

from processors.quality.contacts import has_handle, has_phone, hosts
from processors.quality.gibberish import LETTERS, nonsense
from processors.quality.rules import Action, QualityRules
from processors.text.arrays import END, Tokens
from topics.reviews import Review


def failed_checks(review: Review, tokens: Tokens, rules: QualityRules) -> list[tuple[str, Action]]:
    """The name and action of each check that trips and is not switched off."""
    text, words, failed = tokens.folded, tokens.words.shape[1], []
    letters, implausible, pairs = nonsense(tokens.chars, tokens.words, LETTERS)
    if letters >= rules.gibberish.min_letters and implausible >= rules.gibberish.share * letters:
        failed.append("gibberish")
    if words >= rules.repetition.min_words and pairs <= rules.repetition.distinct * words:
        failed.append("repetition")

    found: dict[str, list[int]] = {}
    for _, past, label in rules.lexicon.find(tokens).tolist():
        found.setdefault(rules.lexicon.labels[label], []).append(int(tokens.words[END, past - 1]))
    urls, phones = (review.object.url, review.object.phone) if review.object else ([], [])
    links = list(hosts(text, [*rules.link.allowed, *urls, review.url or ""]))
    if any(links):
        failed.append("link")
    if phone := has_phone(text, rules.phone.min_digits, found.get("cue", []), phones):
        failed.append("phone")
    if "offer" in found and (links or phone or has_handle(text)):
        failed.append("advertising")
    if len(found.get("profanity", ())) >= rules.profanity.min_words:
        failed.append("profanity")
    return [(name, action) for name in failed if (action := getattr(rules, name).action) != "off"]
