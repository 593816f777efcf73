"""What programs may rely on. A line of ``public-surface.txt`` is never removed or changed.

After adding a name, an argument, a flag or a route: python -m tests.product.test_public_surface
"""

import inspect
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import typer

import vistransfer
from vistransfer.cli.app import app
from vistransfer.data import Collection
from vistransfer.encoders._registry import ENCODERS, option_names
from vistransfer.selection import list_methods
from vistransfer.tasks import Library
from vistransfer.web.app import create_app

LISTED = Path(__file__).with_name("public-surface.txt")


def python_lines(prefix, holder):
    for name in getattr(holder, "__all__", None) or dir(holder):
        value = inspect.getattr_static(holder, name, None) or getattr(holder, name)
        value = value.func if isinstance(value, cached_property) else value
        function = getattr(value, "fget", None) or inspect.unwrap(getattr(value, "__func__", value))
        if name.startswith("_"):
            continue
        if inspect.ismodule(value):
            yield from python_lines(f"{prefix}{name}.", value)
        elif getattr(function, "__module__", "").startswith("vistransfer") and not name.startswith(
            "set_"
        ):
            yield f"{prefix}{name}{arguments_of(function)}"
            if inspect.isclass(value):
                yield from python_lines(f"{prefix}{name}.", value)


def arguments_of(function):
    try:
        names = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return ""
    return "".join(f" {name}" for name in names if name not in ("self", "cls") and name[0] != "_")


def command_lines(prefix, command):
    flags = [
        flag for p in command.params for flag in (*p.opts, *p.secondary_opts) if flag[0] == "-"
    ]
    yield " ".join([prefix, *flags])
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_lines(f"{prefix}/{name}", inner)


def route_lines():
    with TemporaryDirectory() as folder:
        library = Library.index(Collection.from_vectors([[0, 1], [1, 0]]), Path(folder, "library"))
        paths = create_app(library).openapi()["paths"]
    for path, verbs in paths.items():
        for verb, route in verbs.items():
            yield " ".join([f"{verb}:{path}", *(p["name"] for p in route.get("parameters", []))])


def surface():
    yield from route_lines()
    yield from python_lines("", vistransfer)
    yield from command_lines("command:vistransfer", typer.main.get_command(app))
    yield from (" ".join([f"encoder:{name}", *sorted(option_names(name))]) for name in ENCODERS)
    yield from (f"method:{method.name} {method.estimator}" for method in list_methods())


def as_sets(lines):
    return {(name, word) for name, *words in map(str.split, lines) for word in ["", *words]}


def test_the_surface_is_the_listed_one():
    listed, actual = as_sets(LISTED.read_text().splitlines()), as_sets(surface())
    assert listed - actual == set(), "released programs may use these"
    assert actual - listed == set(), "list these, or make them private"


def test_help_imports_no_numeric_library():
    command = [sys.executable, "-X", "importtime", "-m", "vistransfer", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "compare" in result.stdout
    assert "typer" in result.stderr
    assert "numpy" not in result.stderr


def update(listed):
    """Add what is new to the list. A name that gains an argument gains a line."""
    released, lines = listed.read_text().splitlines(), set(surface())
    if removed := as_sets(released) - as_sets(lines):
        names = "; ".join(" ".join(entry).strip() for entry in sorted(removed))
        raise SystemExit(f"nothing was written, since released programs may use: {names}")
    listed.write_text("".join(f"{line}\n" for line in sorted({*released, *lines})))


@pytest.mark.parametrize("gone", ["tasks.Gone", "stack_domains domains gone"])
def test_the_update_refuses_a_removal(gone, tmp_path):
    (listed := tmp_path / "listed.txt").write_text(f"{gone}\n")
    with pytest.raises(SystemExit, match=r"(?i)gone"):
        update(listed)
    assert listed.read_text() == f"{gone}\n"


def test_the_update_keeps_a_line_that_has_grown(tmp_path):
    (listed := tmp_path / "listed.txt").write_text("classifier.MultiKT.fit X y\n")
    update(listed)
    lines = {"classifier.MultiKT.fit X y", "classifier.MultiKT.fit X y sample_weight"}
    assert lines <= set(listed.read_text().splitlines())


if __name__ == "__main__":
    update(LISTED)
