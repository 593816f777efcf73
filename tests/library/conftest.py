import shutil

import pytest

from tests.library import colours
from vistransfer.tasks import Library


@pytest.fixture(autouse=True)
def colour_encoder(monkeypatch):
    colours.register(monkeypatch.setitem)


@pytest.fixture(scope="session")
def painted(tmp_path_factory):
    """Four short clips of each of three colours, and a longer video that shows them in turn."""
    folder = tmp_path_factory.mktemp("painted")
    for i, colour in enumerate(["red", "green", "blue"] * 4):
        colours.paint(folder / colour / f"{i // 3}.mp4", [(colour, 1)], seed=i + 1)
    colours.paint(folder / "long.mp4", [("red", 6), ("green", 6), ("blue", 4), ("green", 4)])
    return folder


@pytest.fixture
def footage(painted, tmp_path):
    """A copy of `painted` that a test may change."""
    return shutil.copytree(painted, tmp_path / "footage")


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
