"""An author's view, which follows normalize alone and so does not wait for the later stages."""

from msgspec.structs import asdict

from sinks.api.service import Service
from sinks.api.settings import ServiceSettings
from topics.reviews import Review, ReviewDocument


async def catch_up(service: Service, seconds: float | None = None) -> None:
    """Wait until every accepted write is among the authors' own reviews. Raises TimeoutError."""
    timeout = seconds or service.settings.get(ServiceSettings).after_seconds
    await service.gateway.settle_hop("normalize", "reviews", timeout)


def as_author_sees(written: Review, document: ReviewDocument | None) -> ReviewDocument:
    """The document if it is of this version, or else this version as it waits for the stages."""
    fields = asdict(written)
    if document and all(getattr(document, name) == value for name, value in fields.items() if name != "lang"):
        return document
    return ReviewDocument(**fields, status="pending", reasons=["processing"])
