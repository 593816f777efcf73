"""Every ``sh`` and ``python`` block of the manual runs, in a copy of the drawn workspace."""

import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

pytestmark = pytest.mark.filterwarnings("ignore")


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=name_of)
def test_snippets_run(page, workspace_copy, cli, hub):
    names = {}
    for language, text in blocks(page):
        if language == "python":
            exec(text, names)
            continue
        for line in text.replace("\\\n", " ").splitlines():
            program, *words = shlex.split(re.sub(r"(^|\s)#.*", "", line)) or [""]
            if program == "vistransfer":
                cli(*words)
            elif program:
                subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=name_of)
def test_examples_run(script, workspace_copy, hub, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "run: python docs/generate.py"
