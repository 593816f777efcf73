"""One browser and one server on loopback for all tests of the page."""

import shutil
import socket
import threading

import pytest

from tests.library.conftest import (  # noqa: F401
    colour_encoder,
    footage,
    library,
    painted,
    processes,
)


def expect(locator):
    return pytest.importorskip("playwright.sync_api").expect(locator)


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    playwright.expect.set_options(timeout=30_000)
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture(scope="session")
def serve():
    """`serve(app)` gives an address. A later call takes the address over, as a restart would."""
    uvicorn, apps = pytest.importorskip("uvicorn"), []

    async def latest(scope, receive, send):
        await apps[-1](scope, receive, send)

    def start(app):
        apps[:] = [app]
        return f"http://127.0.0.1:{listener.getsockname()[1]}/"

    server = uvicorn.Server(uvicorn.Config(latest, log_level="warning", ws="none", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield start
        server.should_exit = True
        thread.join()


@pytest.fixture
def page_of(serve):
    """`page_of(library)` serves a library, and gives the page's address."""
    from vistransfer.web.app import create_app

    return lambda served: serve(create_app(served))


@pytest.fixture
def tab(browser):
    """`tab(url)` opens a page. A script's error, or a request to elsewhere, fails the test."""
    context, trouble = browser.new_context(), []
    context.set_default_timeout(60_000)

    def note(line):
        # The browser logs each failed request, which some tests bring about.
        if line.type == "error" and not line.text.startswith("Failed to load resource"):
            trouble.append(line.text)

    def open_tab(url):
        page, origin = context.new_page(), "/".join(url.split("/")[:3])
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", note)
        page.on("request", lambda request: origin in request.url or trouble.append(request.url))
        page.goto(url)
        return page

    yield open_tab
    context.close()
    assert not trouble
