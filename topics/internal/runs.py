"""Clustering runs: what is asked of one, and its record."""

from typing import Annotated, Literal

import msgspec

Name = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]


class RunRequest(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    country: Name | None = None  # without it, every catalog
    region: Name | None = None
    catalog: Name | None = None  # in place of a country, as in "product"
    rule_set: Name | None = None  # to start from; without it, the active one
    dry_run: bool = False


class Counts(msgspec.Struct):
    records: int
    clusters_before: int
    clusters_after: int
    merges: int
    splits: int


class Regrouping(msgspec.Struct):
    """The members of clusters that become one, or of those into which one falls."""

    change: Literal["merge", "split"]
    groups: list[list[str]]


class Run(RunRequest, kw_only=True):
    id: str
    status: Literal["running", "done", "failed", "interrupted"] = "running"
    started_at: str
    seen_at: str  # when its job last reported on it
    finished_at: str | None = None
    result: str | None = None  # the name of the rule set with fresh statistics
    counts: Counts | None = None
    examples: list[Regrouping] = []
    error: str | None = None
