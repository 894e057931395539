"""The checks that let a person vote once: by author, by delivery and by text.

Each keeps groups of ballots in which only the first members matter, so a ballot costs the same in a group of any size.
"""

from collections.abc import Callable, Iterator, Mapping
from struct import Struct

from processors.ratings.groups import Groups, Signed
from processors.ratings.stars import star_of
from processors.state.table import Tables
from topics.internal.votes import Ballot
from topics.packing import digest

Moves = Mapping[str, tuple[Ballot | None, Ballot | None]]
"""By review, the ballot that a check had of it and the one that it has now."""

_INVERTED = bytes(reversed(range(256)))
_FROM_ZERO = 2**62  # makes any time positive
_PRECEDENCE = 9  # bytes
_VENDORS = 16  # the deliveries of one review that are compared


def signed(moves: Moves, place: Callable[[str, Ballot], tuple[bytes, bytes] | None]) -> Iterator[Signed]:
    """`place` gives a ballot's group and its member there, if it has one."""
    for review, (old, new) in moves.items():
        if old and (found := place(review, old)):
            yield *found, -1
        if new and (found := place(review, new)):
            yield *found, 1


def group_key(head: str, subject: int) -> bytes:
    return b"%b\0%b" % (head.encode(), subject.to_bytes(8))


def _star(ballot: Ballot) -> int:
    return 0 if ballot.vote.stars is None else star_of(ballot.vote.stars)


def _precedence(ballot: Ballot) -> bytes:
    """An original sorts before its copies, and then the earliest first."""
    return bytes([bool(ballot.copy_of)]) + (ballot.time[0] + _FROM_ZERO).to_bytes(8)


class Authors:
    """An author's newest stars are the vote. A review that quotes an earlier one stands only as that newest."""

    # A member is inverted, so that the greatest is first: has stars, written, edited, the length of the id, the id.
    _ORDER, _SAID = Struct(">?QQH"), Struct(">QB")  # it ends with the digest of its text, and its star
    _PLAIN, _QUOTING = b"p", b"q"

    def __init__(self, tables: Tables) -> None:
        self._groups = Groups(tables, "authors", 1)

    def file(self, moves: Moves) -> dict[bytes, tuple[list[bytes], list[bytes]]]:
        return self._groups.move(signed(moves, self._place))

    def judge(self, moves: Moves) -> dict[str, str | None]:
        moved = self.file(moves)
        found = {review: self._behind(new) if new and new.author else None for review, (_, new) in moves.items()}
        authors = {key[:-1] for key in moved}
        unmoved = self._groups.firsts({a + sort for a in authors for sort in (self._PLAIN, self._QUOTING)} - set(moved))
        moved |= {key: (first, first) for key, first in unmoved.items()}
        for author in authors:
            (had, plain), (had_quoting, quoting) = moved[author + self._PLAIN], moved[author + self._QUOTING]
            for member in had:
                found.setdefault(self._review(member), "superseded" if self._has_stars(member) else None)
            for member in had_quoting:
                found.setdefault(self._review(member), "repeated")
            if quoting:
                found[self._review(quoting[0])] = "repeated"
            if plain:
                found[self._review(plain[0])] = None
            if plain and quoting and self._updates(quoting[0], plain[0]):
                found[self._review(quoting[0])] = None
                if self._has_stars(quoting[0]) and self._has_stars(plain[0]):
                    found[self._review(plain[0])] = "superseded"
        return found

    def _behind(self, ballot: Ballot) -> str | None:
        """The finding on a ballot that is not its author's newest."""
        return "repeated" if ballot.quotes_self else None if ballot.vote.stars is None else "superseded"

    def _updates(self, quoting: bytes, plain: bytes) -> bool:
        """It is not older, and it has other words or gives other stars."""
        written, words = slice(1, 9), slice(-self._SAID.size, -1)
        says_more = quoting[words] != plain[words] or (self._has_stars(quoting) and quoting[-1] != plain[-1])
        return quoting[written] <= plain[written] and says_more

    def _place(self, review: str, ballot: Ballot) -> tuple[bytes, bytes] | None:
        if not ballot.author:
            return None
        (written, edited), star, name = ballot.time, _star(ballot), review.encode()
        order = self._ORDER.pack(star > 0, written + _FROM_ZERO, edited + _FROM_ZERO, len(name))
        key = group_key(ballot.vote.head, ballot.author) + (self._QUOTING if ballot.quotes_self else self._PLAIN)
        return key, (order + name + self._SAID.pack(ballot.wording.digest, star)).translate(_INVERTED)

    def _review(self, member: bytes) -> str:
        return member[self._ORDER.size : -self._SAID.size].translate(_INVERTED).decode()

    def _has_stars(self, member: bytes) -> bool:
        return member[0] != _INVERTED[False]


class Twins:
    """One review that several vendors deliver counts from one of them. Within a source, two ids are two reviews."""

    def __init__(self, tables: Tables) -> None:
        self._groups = Groups(tables, "twins", _VENDORS)

    def file(self, moves: Moves) -> dict[bytes, tuple[list[bytes], list[bytes]]]:
        return self._groups.move(signed(moves, self._place))

    def judge(self, moves: Moves) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for before, after in self.file(moves).values():
            for member in before:
                found.setdefault(self._read(member)[0], None)
            deliveries = list(map(self._read, after))
            for review, source in deliveries:
                found[review] = None if source == deliveries[0][1] else deliveries[0][0]
        return found

    def _place(self, review: str, ballot: Ballot) -> tuple[bytes, bytes] | None:
        if not ballot.signature:
            return None
        member = _precedence(ballot) + f"{review}\0{ballot.vote.source}".encode()
        return group_key(ballot.vote.head, ballot.signature), member

    def _read(self, member: bytes) -> list[str]:
        """The review and its source."""
        return member[_PRECEDENCE:].decode().split("\0")


class Copies:
    """A copy from another source gives way only to a review that casts the same vote, so no date can take one away."""

    def __init__(self, tables: Tables) -> None:
        self._groups = Groups(tables, "texts", 1)

    def file(self, moves: Moves) -> dict[bytes, tuple[list[bytes], list[bytes]]]:
        return self._groups.move(signed(moves, self._place))

    def judge(self, moves: Moves) -> dict[str, bool | None]:
        found: dict[str, bool | None] = {review: True for review, (_, new) in moves.items() if new and new.copy_of}
        firsts = self.file(moves).values()
        for member in (member for before, _ in firsts for member in before if member[0]):
            if (review := member[_PRECEDENCE:].decode()) not in moves:
                found[review] = True
        return found | {member[_PRECEDENCE:].decode(): None for _, after in firsts for member in after}

    def _place(self, review: str, ballot: Ballot) -> tuple[bytes, bytes] | None:
        if not ballot.wording.digest:
            return None
        member = _precedence(ballot) + review.encode()
        return group_key(ballot.vote.head, digest(f"{_star(ballot)} {ballot.copy_of or review}".encode())), member
