import pytest

from tests.library import colours
from vistransfer.tasks import Library


@pytest.fixture(autouse=True)
def colour_encoder(monkeypatch):
    colours.register(monkeypatch.setitem)


@pytest.fixture
def footage(tmp_path):
    """Four short clips of each of three colours, and a longer video that shows them in turn."""
    for i, colour in enumerate(["red", "green", "blue"] * 4):
        colours.paint(tmp_path / "footage" / colour / f"{i // 3}.mp4", [(colour, 1)], seed=i + 1)
    scenes = [("red", 6), ("green", 6), ("blue", 4), ("green", 4)]
    colours.paint(tmp_path / "footage" / "long.mp4", scenes)
    return tmp_path / "footage"


@pytest.fixture
def library(footage, tmp_path):
    return Library.index(footage, tmp_path / "library", window=2, encoder="colour", jobs=1)


@pytest.fixture
def encoded(monkeypatch):
    """The files of the windows that get encoded."""
    paths, describe = [], colours.Colour.describe
    monkeypatch.setattr(
        colours.Colour, "describe", lambda s, c: paths.append(c.item.path) or describe(s, c)
    )
    return paths


@pytest.fixture
def processes():
    """Starts processes, and ends them after the test."""
    started = []

    def start(*arguments, **options):
        started.append(colours.start(*arguments, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
