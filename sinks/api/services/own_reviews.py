"""Waiting until an author's writes show in the document store."""

from sinks.api.service import Service
from sinks.api.settings import ServiceSettings


async def catch_up(service: Service, seconds: float | None = None) -> None:
    """Wait until every accepted write is among the authors' own reviews. Raises TimeoutError."""
    timeout = seconds or service.settings.get(ServiceSettings).after_seconds
    await service.gateway.settle(None, timeout)
