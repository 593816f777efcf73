"""No command's output may cost the user a file."""

import inspect
import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from PIL import Image

from tests.library import colours
from vistransfer._storage import RECORD, write_text
from vistransfer.cli.app import app, experiment_app
from vistransfer.library import Library
from vistransfer.library._answers import Answer, Answers
from vistransfer.library._store import Store

# Each way to give an input, and the files that it reaches.
INPUTS = {
    "clips": ["clips/red/0.mp4"],
    "pictures": ["pictures/red/a.png"],
    "frames#t=0,1": ["frames/1.png"],
    "match.mp4": ["match.mp4"],
    "match.mp4#t=0,2&xywh=0,0,8,8": ["match.mp4"],
    "linked.mp4": ["match.mp4"],
    "clips.csv": ["clips.csv", "clips/red/0.mp4", "camera.bin", "pictures/red/a.png"],
    "data.npz": ["data.npz"],
    "data.mat#X=fts,label=y": ["data.mat"],
    "lib": ["lib/library.sqlite", "lib/vectors-0.f32", "clips/red/0.mp4"],
}
PAIRS = {"pairs.csv": ["pairs.csv", "clips/red/0.mp4"]}
LIBRARY = {"lib": INPUTS["lib"]}
MODEL = {"model.vt": ["model.vt"]}
TABLE = {"table.csv": ["table.csv"]}
COMMANDS = [
    ("adapt --target {} -o", INPUTS | TABLE),
    ("adapt --target other.npz --source {} -o", INPUTS),
    ("adapt --target other.npz --unlabeled {} -o", INPUTS),
    ("adapt --target other.npz --class-map {} -o", TABLE),
    ("adapt --target other.npz --correspondences {} -o", TABLE),
    ("attributes {} -o", INPUTS),
    ("attributes --phrases {} -o", TABLE),
    ("embed {} -o", INPUTS),
    ("embed other.npz --source {} -o", INPUTS),
    ("embed other.npz --model {} -o", MODEL),
    ("evaluate {} --report", INPUTS | PAIRS),
    ("evaluate other.npz --source {} --report", INPUTS),
    ("evaluate other.npz --model {} --report", MODEL),
    ("fit {} -o", INPUTS | PAIRS),
    ("fit pairs.csv --clips {} -o", INPUTS),
    ("fit other.npz --attributes {} -o", TABLE),
    ("fit other.npz --phrases {} -o", TABLE),
    ("group {} -o", LIBRARY),
    ("group lib --model {} -o", MODEL),
    ("index {} -o", INPUTS),
    ("predict {} --model model.vt -o", INPUTS),
    ("predict {} --model model.vt --window 1 -o", INPUTS),
    ("predict other.npz --examples {} -o new.csv --save-model", INPUTS),
    ("predict other.npz --model {} -o", MODEL),
    ("score {} -o", PAIRS),
    ("score pairs.csv --unlabeled {} -o", INPUTS),
    ("search {} --text red -o", LIBRARY),
    ("search lib --like {} -o", INPUTS),
    ("serve {} --export", LIBRARY),
    ("shift other.npz {} -o", INPUTS),
    ("demo -o", INPUTS),
    ("experiment few-shot {} -o", INPUTS),
]


@pytest.fixture(scope="module", autouse=True)
def colour_encoder():
    with pytest.MonkeyPatch.context() as patch:
        colours.register(patch.setitem)
        yield


@pytest.fixture(scope="module")
def originals(tmp_path_factory, cli, colour_encoder):
    root, rng = tmp_path_factory.mktemp("originals"), np.random.default_rng(0)
    for i, colour in enumerate(["red", "blue"] * 3):
        colours.paint(root / "clips" / colour / f"{i // 2}.mp4", [(colour, 0.3)], seed=i)
    colours.paint(root / "match.mp4", [("red", 1), ("blue", 1)])
    shutil.copy(root / "match.mp4", root / "camera.bin")
    colours.paint(root / "one" / "match.mp4", [("red", 2)])
    (root / "linked.mp4").symlink_to("match.mp4")
    for name in ["pictures/red/a.png", "pictures/blue/b.png", "frames/1.png", "frames/2.png"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8), "red").save(root / name)
    write_text(root / "clips.csv", "path\nclips/red/0.mp4\ncamera.bin\npictures/red/a.png\n")
    write_text(root / "pairs.csv", "a,b,same\nclips/red/0.mp4,clips/red/1.mp4,1\n")
    write_text(root / "table.csv", "source,target\nred,blue\n")
    X, y = rng.normal(size=(8, 3)), np.arange(8) % 2
    for name in ("data.npz", "other.npz"):
        np.savez(root / name, X=X, label=y)
    scipy.io.savemat(root / "data.mat", {"fts": X, "y": y})
    Library.index(root / "clips", root / "lib", encoder="colour", jobs=1)
    model = ["--method", "target-only", "--no-validate", "--encoder", "colour"]
    cli("adapt", "--target", root / "clips", "-o", root / "model.vt", *model)
    return root


@pytest.fixture
def here(originals, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "here", symlinks=True))
    return Path()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def run():
    """Like `cli`, but the command is built once, which hundreds of runs need."""
    from typer.main import get_command

    command = get_command(app)
    return lambda *arguments: command.main(list(map(str, arguments)), standalone_mode=False)


@pytest.mark.parametrize(("command", "inputs"), COMMANDS, ids=[c for c, _ in COMMANDS])
def test_no_output_replaces_an_input(run, here, capsys, command, inputs):
    before = contents(here)
    for given, files in inputs.items():
        for file in files:
            # A link's suffix is the one that the command asks for, so that it cannot object.
            link = Path("../link" + {"embed": ".npz", "shift": ".png"}.get(command[:5], ".csv"))
            link.symlink_to(Path(file).resolve())
            for out in (file, link):
                assert run(*command.format(given).split(), out) == 2, (given, out)
                assert capsys.readouterr().err.startswith(f"error: {out}: ")
            link.unlink()
    assert contents(here) == before


def test_every_command_that_writes_is_tried():
    def writes(command):
        flags = inspect.signature(command.callback).parameters
        return {"out", "report", "export"} & set(flags)

    tried = {command.split()[0] for command, _ in COMMANDS}
    assert {c.callback.__name__ for c in app.registered_commands if writes(c)} <= tried
    for command in experiment_app.registered_commands:
        assert "shared.experiment(out" in inspect.getsource(command.callback)


@pytest.mark.parametrize(
    "command",
    [
        "predict one --model model.vt --window 1 -o one/match.csv --json",
        "group lib -k 2 -o lib/groups.csv",
        "serve lib --export .",
        "shift clips clips/red --encoder colour -o clips/shift.png --json",
        "adapt --target clips --source model.vt --method source-only --no-validate -o source-only",
    ],
)
def test_a_command_can_be_run_again(cli, here, command):
    Path("pairs.csv").unlink()
    assert cli(*command.split()) == cli(*command.split())


@pytest.mark.parametrize("name", ["match.vtt", "match.png", "match-totals.csv"])
def test_a_file_beside_the_output_is_kept(cli, here, name):
    command = "predict match.mp4 --model model.vt --window 1 -o match.csv".split()
    Path(name).write_text("mine")
    before = contents(here)
    assert f"{name}: this would be replaced" in cli(*command, status=2)
    assert contents(here) == before


def test_a_corrected_file_is_the_users(cli, here):
    command = "group lib -k 2 -o groups.csv".split()
    cli(*command)
    Path("groups-duplicates.csv").write_text("a,b\ncorrected,by hand\n")
    assert "groups-duplicates.csv: this would be replaced" in cli(*command, status=2)


def test_an_experiment_keeps_the_files_in_its_folder(cli, here):
    command = "experiment domain-pairs data.npz other.npz --method source-only --repeats 1".split()
    cli(*command)
    cli(*command)
    Path("results", RECORD).unlink()  # as the first release left it
    cli(*command)
    for name in ["report.html", next(Path("results").glob("*.csv")).name]:
        Path(name).write_text("mine")
        assert f"{name}: this would be replaced" in cli(*command, "-o", ".", status=2)
        assert Path(name).read_text() == "mine"
        Path(name).unlink()


def test_an_export_may_grow_and_change_but_not_shrink(cli, here):
    store = Store.open("lib")
    answers, (a, b, c, *_) = Answers(store), (entry.windows()[0] for entry in store.entries())
    for answer in (Answer(a, b, True), Answer(a, c, True), Answer(a, c, False)):
        answers.add(answer)
        cli("serve", "lib", "--export", "answers")
    before = contents(here / "answers")
    assert before[Path("answers/pairs.csv")].endswith(b",0\n")
    answers.undo()
    assert "1 of its rows" in cli("serve", "lib", "--export", "answers", status=2)
    assert contents(here / "answers") == before
    assert "pairs.csv: 1 of its rows" in cli("serve", "lib", "--export", ".", status=2)


def test_links_pipes_and_permissions_survive(cli, here):
    command = "predict clips --model model.vt -o".split()
    Path("kept.csv").write_text("old")
    Path("kept.csv").chmod(0o640)
    Path("link.csv").symlink_to("kept.csv")
    cli(*command, "link.csv")
    assert Path("link.csv").is_symlink()
    assert stat.S_IMODE(Path("kept.csv").stat().st_mode) == 0o640

    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as reader:
        piped = reader.submit(Path("pipe").read_text)
        cli(*command, "pipe")
    assert Path("pipe").is_fifo()
    assert piped.result() == Path("kept.csv").read_text() != "old"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o .", "this is a folder"),
        ("-o match.mp4/out.csv", "is a file, not a folder"),
        ("-o same --save-model same", "two of the outputs"),
    ],
)
def test_an_impossible_output_is_refused_before_the_work(cli, here, flags, cause):
    assert cause in cli("predict", "missing.mp4", "--classes", "a,b", *flags.split(), status=2)
