"""The page in a real browser, against a server on loopback."""

import re

import pytest

from tests.library.colours import paint
from vistransfer.tasks import Library

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page(serve, tab, library, footage):
    from vistransfer.web.app import create_app

    paint(footage / MARKUP / f"{MARKUP}.mp4", [("grey", 1)])
    Library.index(footage, library.folder)
    return tab(serve(create_app(library)))


def test_clips_play_and_lead_to_others_like_them(page):
    cards = page.locator("#grid .card")
    expect(cards).to_have_count(24)
    page.get_by_text("Show more").click()
    expect(cards).to_have_count(32)
    expect(cards.filter(has_text=MARKUP).locator("input")).to_have_value(MARKUP)
    expect(page.locator("img[src=x]")).to_have_count(0)

    green = cards.filter(has_text="0:07 \N{EN DASH} 0:09")
    green.locator(".like").hover()
    expect(green.locator("video")).to_have_js_property("paused", False)
    expect(green.locator("video")).to_have_js_property("videoWidth", 32)
    assert green.locator("video").evaluate("video => video.duration") == pytest.approx(2, abs=0.11)
    green.locator(".like").click()
    expect(cards.first).to_contain_text("0:06 \N{EN DASH} 0:12")
    expect(cards.nth(1).locator(".score")).to_have_text(re.compile(r"0\.[6-9]"))


def test_teaching_from_the_keyboard_on_a_narrow_screen(page, library, tmp_path):
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("link", name="Teach").click()
    expect(page.locator("#undo")).to_be_disabled()
    name = page.locator("#pair input").first
    name.fill("")
    name.press_sequentially("sunk\n")  # its letters are the keys for answers
    expect(name).to_have_class(re.compile("saved"))

    tally = {"s": 0, "n": 0, "k": 0}
    for key in "kusnsnsnk":
        page.keyboard.press(key)
        tally["k" if key == "u" else key] += -1 if key == "u" else 1
        expected = "{s} same, {n} not same, {k} skipped".format(**tally)
        expect(page.locator("#tally")).to_have_text(expected)
    with page.expect_download() as download:
        page.get_by_role("link", name="Model").click()
    assert library.search(str(tmp_path / "footage/red/0.mp4"), model=download.value.path())
    assert library.export_answers(tmp_path) == (6, 1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
