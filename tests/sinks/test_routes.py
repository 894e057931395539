"""What the routes have in common."""

import pytest

from ops.client import ServiceError
from sinks.api.server import all_routes


def test_every_read_takes_a_token():
    reads = [route for route in all_routes() if route.method == "GET" and route.path.startswith("/v1/")]
    assert [route.path for route in reads if "after" not in route.types["query"].__struct_encode_fields__] == []


def test_a_deleted_object_is_gone_from_each_of_its_routes(local):
    local.publish("objects", [{"id": "a", "name": "Lantern Bakery"}])
    local.settle()
    token = local.delete("objects", "a")["token"]
    for part in ("", "/ratings", "/records", "/model"):
        with pytest.raises(ServiceError, match="410"):
            local.get(f"/v1/objects/a{part}", after=token)
