"""robots.txt, by RFC 9309. Protego ends a group at `Crawl-delay`, and so would allow forbidden paths."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote

from processors.urls import matches
from topics.validation.page_ids import MAX_URL

MAX_ROBOTS_BYTES = 512 * 1024
_MAX_SITEMAPS = 50
_ESCAPE = re.compile("%([0-9a-fA-F]{2})")
_PLAIN = re.compile(r"[A-Za-z0-9._~-]")


@dataclass
class Robots:
    rules: list[tuple[int, bool, str]] = field(default_factory=list)  # length, whether it allows, and pattern
    delay: float = 0
    sitemaps: list[str] = field(default_factory=list)

    def allows(self, url: str) -> bool:
        """The longest matching rule decides, and Allow wins a tie."""
        path = _canonical("/" + url.split("/", 3)[3]).replace("*", "%2A").replace("$", "%24")
        return path == "/robots.txt" or next((allow for _, allow, rule in self.rules if matches(rule, path)), True)


def parse_robots(data: bytes, agent: str) -> Robots:
    """The merged groups that name the agent, or else those for `*`."""
    if len(data) > MAX_ROBOTS_BYTES:  # half a rule would match more than the whole
        data = data[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]
    groups, sitemaps = dict[str, Robots](), list[str]()
    current, in_rules = set[str](), False
    for line in re.split("[\r\n]+", data.decode("utf-8-sig", "surrogateescape")):
        key, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        key = key.lower()
        if key == "user-agent":
            current, in_rules = set() if in_rules else current, False
            if (name := re.split(r"[^a-z_*-]", value.lower())[0]) in (agent.lower(), "*"):
                current.add(name)
                groups.setdefault(name, Robots())
        elif key in ("allow", "disallow", "crawl-delay"):
            in_rules |= key != "crawl-delay"  # only a rule ends the list of a group's agents
            for name in current if value else ():
                _add(groups[name], key, value)
        elif key == "sitemap" and len(value) <= MAX_URL:
            sitemaps.append(value.encode(errors="replace").decode())
    robots = groups.get(agent.lower()) or groups.get("*") or Robots()
    return Robots(sorted(robots.rules, reverse=True), robots.delay, sitemaps[:_MAX_SITEMAPS])


def _add(group: Robots, key: str, value: str) -> None:
    if key == "crawl-delay":
        with suppress(ValueError):
            group.delay = max(group.delay, float(value.replace(",", ".")))
        return
    rule = _canonical(value)
    pattern = rule[:-1] if rule.endswith("$") else f"{rule}*"
    group.rules.append((len(rule), key == "allow", pattern.replace("$", "%24")))


def _canonical(path: str) -> str:
    """Normalise a rule or a path: percent-escapes in upper case, and none for unreserved characters."""

    def settle(match: re.Match[str]) -> str:
        character = chr(int(match[1], 16))
        return character if _PLAIN.match(character) else match[0].upper()

    return _ESCAPE.sub(settle, quote(path, safe="%/?:@!$&()*+,;=[]", errors="surrogateescape"))
