"""What the commands do with OpenSearch. Its client is an optional extra, and is imported only once a URL is set."""

from contextlib import closing

from sinks.opensearch.settings import OpenSearchSettings
from topics.catalogue import DOCUMENTS
from topics.settings import KafkaSettings, Settings


def check_opensearch(settings: Settings) -> None:
    """Refuse a cluster that cannot be used, before anything starts."""
    if (own := settings.get(OpenSearchSettings)).url:
        from sinks.opensearch.client import Connection

        with closing(Connection(own)) as connection:
            connection.check()


def delete_indexes(settings: Settings, topic_ids: dict[str, str]) -> int:
    """Delete those of the installation that has these topics, and return how many there were."""
    if not (own := settings.get(OpenSearchSettings)).url or DOCUMENTS.name not in topic_ids:
        return 0
    from sinks.opensearch.client import Connection
    from sinks.opensearch.generations import drop_installation, installation_name

    with closing(Connection(own)) as connection:
        return drop_installation(connection, installation_name(settings.get(KafkaSettings), topic_ids))
