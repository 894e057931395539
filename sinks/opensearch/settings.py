"""The OpenSearch cluster that serves in place of the replicas' own tables."""

from typing import Annotated

import msgspec

from topics.settings import Section


class OpenSearchSettings(Section, frozen=True):
    section = "opensearch"

    url: str = ""  # of one node, or of several with commas between them; empty serves from RocksDB
    username: str = ""
    password: str = ""
    ca_file: str = ""  # for https, in place of the usual authorities
    cert_file: str = ""  # a client certificate
    key_file: str = ""
    shards: Annotated[int, msgspec.Meta(ge=0, le=1024)] = 0  # of each index; 0 makes one for each data node
    replicas: Annotated[int, msgspec.Meta(ge=0, le=16)] = 1  # of each shard, as far as there are nodes for them
    purge_seconds: Annotated[float, msgspec.Meta(gt=0)] = 86_400  # how often deleted documents leave the segments
