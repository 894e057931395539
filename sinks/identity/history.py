"""People's decisions on reviews, links and pairs, as the entries of one history."""

from typing import NamedTuple

from topics.internal.identity import AnyFact, Note, pair_of

EVERYTHING = "all"
"""What every entry is about, beside `review/ID`, `object/ID` and its group."""

_LATEST = 10**17  # microseconds


class Entry(NamedTuple):
    cursor: str  # the newest first, with those of a group side by side
    about: list[str]


def group_of(name: str, note: Note) -> str | None:
    """`incident/ID` or `mention/ID` for a decision that was made on many reviews at once."""
    if name.startswith("moderation/") and (incident := note.value.get("incident")):
        return f"incident/{incident}"
    return f"mention/{note.value['mention']}" if name.startswith("link/") and "together" in note.attributes else None


def time_of(note: Note) -> int:
    """The decisions of a group reach Kafka one by one, so they name the moment that they share."""
    shared = note.attributes.get("together_at")
    return shared if type(shared) is int and 0 <= shared < _LATEST else max(note.at, 0)


def past_group(cursor: str) -> str:
    """The cursor after all the entries that were decided with this one."""
    return cursor.rpartition("\0")[0] + "\1"


def entry_of(key: str, fact: AnyFact) -> Entry | None:
    if not isinstance(fact, Note):
        return None
    kind, _, subject = (name := key.split("\0")[1]).partition("/")
    if kind == "pair":
        about = [f"object/{member}" for member in pair_of(subject)]
    elif kind in ("moderation", "link"):
        member = fact.value.get("object_id") or fact.attributes.get("object_id")
        about = [f"review/{subject}", *([f"object/{member}"] if isinstance(member, str) else [])]
    else:
        return None
    group = group_of(name, fact)
    about = [one[:4096].replace("\0", "") for one in filter(None, (EVERYTHING, *about, group))]
    return Entry(f"{_LATEST - time_of(fact):018d}\0{about[-1] if group else name}\0{name}", about)
