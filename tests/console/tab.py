"""Driving the console in a browser's tab."""

from concurrent.futures import ThreadPoolExecutor

from sinks.api.keys import make_key, write_keys
from tests.support.systems import LocalSystem

PHONE = {"width": 375, "height": 667}


class Service(LocalSystem):
    """Starts from another thread, since Playwright runs an event loop in this one."""

    def __enter__(self):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(super().__enter__).result()


def with_key(folder, name, scopes, **rights):
    """A service that needs a key, and that key."""
    secret, key = make_key(name, scopes, **rights)
    write_keys(folder / "keys.json", [key])
    return Service(folder, partitions=1, access={"keys_file": str(folder / "keys.json")}), secret


def drawn(page):
    page.wait_for_selector('main[aria-busy="false"]')
    return page.inner_text("main")


def visit(page, system, view):
    page.goto("about:blank")
    page.goto(f"{system.url}/#/{view}")
    return drawn(page)


def follow(page, selector):
    return redrawn(page, lambda: page.click(selector))


def press(page, key):
    return redrawn(page, lambda: page.keyboard.press(key))


def redrawn(page, act):
    before = page.query_selector("main > *")
    act()
    before.wait_for_element_state("hidden")
    return drawn(page)


def sign_in(page, system, secret):
    assert "A key is needed" in visit(page, system, "")
    page.fill("[name=key]", secret)
    return follow(page, "button.primary")
