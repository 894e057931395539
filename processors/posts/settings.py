"""Where the mappings of sources are."""

from topics.settings import Section


class PostSettings(Section, frozen=True):
    section = "posts"

    mappings: str = "mappings"  # a folder with a SOURCE.toml for each source
