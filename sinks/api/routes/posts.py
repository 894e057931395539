"""Reviews that a site's users write, in the site's own parameters, as JSON or from an HTML form."""

import uuid
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import msgspec
from aiohttp import web

from processors.posts.mapping import Mapping
from processors.posts.mapping_folder import load_mapping
from sinks.api.http.forms import MULTIPART, URL_ENCODED, read_form
from sinks.api.http.responses import respond
from sinks.api.route import Problem, Query, Route
from sinks.api.service import Service
from sinks.api.services.own_reviews import post_token, wait_briefly, wait_for_posts
from sinks.api.settings import ServiceSettings
from topics.errors import MolvaError, Refused
from topics.events import POSTED, parse_json
from topics.reviews import ReviewFields
from topics.validation.fields import invalid, iso, public_id


class NewPost(Query):
    source: str


class Post(NewPost):
    id: str  # the source's own


class PostReceipt(msgspec.Struct):
    id: str  # the public one
    token: str


async def create(service: Service, query: NewPost, request: web.Request, body: bytes) -> web.Response:
    """Post a review, as JSON or a form, in the parameters of the source's mapping. With no id it gets one."""
    mapping, given = _mapping(service, query.source), await _parameters(request, body)
    if key := mapping.value("id", given):
        return await _replace(service, mapping, request, given, key, must_exist=False)
    return await _publish(service, mapping, request, _dated(mapping.event(given, id=uuid.uuid4().hex), None))


async def edit(service: Service, query: Post, request: web.Request, body: bytes) -> web.Response:
    """Replace a review. It keeps its date, and only its author may."""
    mapping, given = _mapping(service, query.source), await _parameters(request, body)
    return await _replace(service, mapping, request, given, query.id, must_exist=True)


async def delete(service: Service, query: Post, request: web.Request, body: bytes) -> web.Response:
    """Delete a review. Only its author may, who is named in the body as in an edit."""
    mapping, given = _mapping(service, query.source), await _parameters(request, body)
    await _own_review(service, mapping, given, query.id, must_exist=True)
    return await _publish(service, mapping, request, mapping.event(given, id=query.id, deleted=True, updated_at=None))


async def _replace(
    service: Service, mapping: Mapping, request: web.Request, given: dict[str, Any], key: str, *, must_exist: bool
) -> web.Response:
    event = mapping.event(given, id=key)
    old = await _own_review(service, mapping, given, key, must_exist=must_exist)
    return await _publish(service, mapping, request, _dated(event, old))


async def _own_review(
    service: Service, mapping: Mapping, given: dict[str, Any], own_id: str, *, must_exist: bool
) -> ReviewFields | None:
    key = public_id({"source": mapping.source, "id": own_id})
    await wait_briefly(service.gateway)
    if must_exist:  # a new post is taken even while the workers are down
        await wait_for_posts(service.gateway, service.settings.get(ServiceSettings).after_seconds)
    old = await service.read(service.documents().reviews.get, key)
    if old is None and must_exist:
        raise Problem(404, f"There is no review {key!r}.")
    if old and old.source not in (None, mapping.source):  # as `shop:eu` and `5` spell the same as `shop` and `eu:5`
        raise Problem(403, f"The review {key!r} is another source's.")
    if old and old.author_id and old.author_id != str(mapping.value("author_id", given) or "").strip():
        raise Problem(403, f"The review {key!r} is another author's.")
    return old


def _dated(event: dict[str, Any], old: ReviewFields | None) -> dict[str, Any]:
    return {"published_at": old.published_at if old else iso(datetime.now(UTC))} | event


async def _publish(service: Service, mapping: Mapping, request: web.Request, event: dict[str, Any]) -> web.Response:
    try:
        token = post_token((await service.publish_one("review", event | {POSTED: True})).token)
    except Refused as refusal:
        raise mapping.in_own_words(refusal) from None
    receipt = PostReceipt(public_id(event), token)
    if mapping.redirect and request.content_type in (URL_ENCODED, MULTIPART):
        target = mapping.redirect.replace("{id}", quote(str(event["id"]), safe="")).replace("{token}", token)
        return web.Response(status=303, headers={"Location": target})
    return respond(request, receipt, 202)


def _mapping(service: Service, source: str) -> Mapping:
    try:
        mapping = load_mapping(service.settings, source)
    except MolvaError as error:
        raise Problem(500, str(error)) from None
    if mapping is None:
        raise Problem(404, f"There is no mapping for the source {source!r}.")
    return mapping


async def _parameters(request: web.Request, body: bytes) -> dict[str, Any]:
    # `curl -d` calls JSON a form.
    if request.content_type == MULTIPART or (
        request.content_type == URL_ENCODED and not body.lstrip().startswith(b"{")
    ):
        return await read_form(request, body)
    if not isinstance(given := parse_json(body or b"{}"), dict):
        raise invalid("body", "must be a JSON object or a form")
    return given


ROUTES = [
    Route("POST", "/v1/posts/{source}", create, status=202, scope="write"),
    Route("PUT", "/v1/posts/{source}/{id}", edit, status=202, scope="write"),
    Route("DELETE", "/v1/posts/{source}/{id}", delete, status=202, scope="write"),
    # A form can only POST.
    Route("POST", "/v1/posts/{source}/{id}", edit, status=202, scope="write"),
    Route("POST", "/v1/posts/{source}/{id}/delete", delete, status=202, scope="write"),
]
