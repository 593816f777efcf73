import csv
from dataclasses import replace

import numpy as np
import pytest

from tests.data.aslan import N_CLIPS, N_WORDS, histograms, write_aslan
from vistransfer.data import AttributeTable, Collection, PairList, read_collection
from vistransfer.exceptions import VistransferWarning
from vistransfer.experiments import Runner, transfer_metric_study
from vistransfer.experiments._study import trials as trials_module
from vistransfer.experiments._study.claims import judge, leads
from vistransfer.experiments._study.source import attributes_of, pool, unseen_classes
from vistransfer.experiments._study.target import read_target
from vistransfer.experiments._study.trials import Method, Settings, Trials, measure
from vistransfer.selection._similarity.recipe import Recipe

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore::vistransfer.exceptions.VistransferWarning",
)

QUICK = ["--percents", "10,100", "--repeats", "2", "--jobs", "1", "--set", "max_iter=20"]
QUICK += ["--set", "costs=1"]


def classes(prefix, n_classes, seed, width=8):
    rng = np.random.default_rng(seed)
    codes = np.repeat(np.arange(n_classes), 6)
    X = rng.normal(size=(n_classes, width))[codes] + 0.5 * rng.normal(size=(len(codes), width))
    return Collection.from_vectors(X, [f"{prefix}{code}" for code in codes], name=prefix)


def attribute_table(prefix, n_classes):
    values = (np.arange(n_classes)[:, None] >> np.arange(3)) & 1 == 1
    names = [f"{prefix}{code}" for code in range(n_classes)]
    return AttributeTable(prefix, names, [f"{prefix} bit {bit}" for bit in range(3)], values)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, (name, count) in enumerate({"target": 6, "rich": 5, "plain": 3}.items()):
        classes(name, count, seed).save(f"{name}.npz")
        attribute_table(name, count).save(f"{name}.csv")
    return tmp_path


def test_all_six_studies_write_their_files_and_resume(cli, files, monkeypatch):
    arguments = ["experiment", "study", "target.npz", "--source", "rich.npz", *QUICK, "--json"]
    arguments += ["--simple-source", "plain.npz", "--attributes", "rich.csv"]
    arguments += ["--attributes", "plain.csv"]
    result = cli(*arguments)
    assert len({claim["study"] for claim in result["claims"]}) == 6
    assert "not tested" not in {claim["verdict"] for claim in result["claims"]}
    written = {path.name for path in (files / "results").iterdir()}
    assert written >= {"report.html", "source-hierarchy.png", "instance-transfer-effect.png"}
    assert written >= {f"{claim['study']}.csv" for claim in result["claims"]}

    def accuracy(name, **wanted):
        rows = csv.DictReader((files / "results" / f"{name}.csv").read_text().splitlines())
        return np.mean([float(row["accuracy"]) for row in rows if wanted.items() <= row.items()])

    at_the_end = accuracy("representation-transfer", method="hierarchy", percent="100")
    assert at_the_end > 0.6
    assert at_the_end == pytest.approx(accuracy("whitening", space="hierarchy dns", metric="ldml"))
    assert at_the_end == pytest.approx(accuracy("full-scale", representation="hierarchy"))

    monkeypatch.setattr(trials_module, "measure", None)  # any trial that ran again would fail
    arguments[1] = "instance-transfer"
    assert cli(*arguments)["instance-transfer"] == result["instance-transfer"]


@pytest.mark.parametrize(
    "method",
    [
        Method("hierarchy", "itml", "parameter"),
        Method("attribute", "ldml", "instance"),
        Method("category", "multi-logdet", dns=False),
        Method("raw", "kissme", dns=False),
    ],
)
def test_a_trial_equals_the_recipe_that_fit_uses(method):
    sources = [classes("a", 4, 1, width=130), classes("b", 3, 2, width=130)]
    table = attributes_of(sources, [attribute_table("b", 3), attribute_table("a", 4)])
    target = read_target(classes("t", 4, 3, width=130), None, None, 0, full_scale=False)
    trials = Trials(target, pool(sources, table), table, Settings([100], 1, 0, Runner(jobs=1), {}))
    (train, test), pairs = target.splits[0], target.pairs.clips.X[target.pairs.index]
    recipe = Recipe(method.space, method.dns, method.metric, method.transfer)
    fitted = recipe.fit(pairs[train], target.same[train], trials.source)
    expected = measure(fitted.decision_function(pairs[test]), target.same[test])
    np.testing.assert_allclose(trials.on_all_pairs(method)[0], expected)


def test_drawn_folds_share_no_class():
    target = read_target(classes("t", 9, 0), None, None, 0, full_scale=False)
    labels = target.pairs.clips.labels[target.pairs.index]
    assert len(target.splits) == 3
    for train, test in target.splits:
        assert not set(labels[train].flat) & set(labels[test].flat)


def test_test_labels_reach_no_fit():
    pairs = read_target(classes("t", 6, 0), None, None, 0, full_scale=False).pairs
    train, test = (pairs.take(pairs.folds == fold) for fold in "12")

    def accuracies(held: PairList):
        studies = ["whitening", "full-scale"]
        found = transfer_metric_study(train, [classes("s", 4, 1)], test=held, studies=studies)
        return np.array([row["accuracy"] for study in studies for row in found.tables[study]])

    np.testing.assert_allclose(accuracies(replace(test, same=~test.same)), 1 - accuracies(test))


def test_the_targets_classes_are_left_out_of_the_source():
    source = classes("T ", 8, 1)
    with pytest.warns(VistransferWarning, match="classes of the target: T 0, T 1, T 2, T 3$"):
        found = transfer_metric_study(
            classes("t", 4, 0), [source], studies=["full-scale"], exclude=["t_7"]
        )
    assert found.summary["full-scale-source"]["classes"] == ["T 4", "T 5", "T 6"]
    assert {claim["verdict"] for claim in found.summary["claims"]} == {"not tested"}


def test_a_list_of_pairs_betrays_its_classes_by_its_files(shapes):
    clips = read_collection(shapes)
    source = replace(clips, labels=np.where(clips.labels == "ball", "round", clips.labels))
    target = Collection.from_items([shapes / "ball/0.mp4", "elsewhere/Box/9.mp4"])
    assert set(unseen_classes(source, target, []).labels) == {"post", "plank"}


def test_verdicts():
    def verdict(*values, **level):
        return judge("", {str(i): np.array(v) for i, v in enumerate(values)}, **level).verdict

    clear, noisy = [0.1, 0.11, 0.12], [0.3, -0.2, 0.1]
    assert verdict(clear) == "held"
    assert verdict(clear, noisy) == "held, within noise"
    assert verdict(clear, np.negative(noisy)) == "not held, within noise"
    assert verdict(noisy, np.negative(clear)) == "not held"
    assert verdict(np.negative(clear), above=-0.2) == "held"
    assert verdict([0.0, 0.0]) == "not held, within noise"
    scores = {"a": np.arange(12.0).reshape(2, 3, 2), "b": np.zeros((2, 3, 2))}
    assert leads(scores, ["ab"], np.array([True, False]))["a - b"].tolist() == [2, 8]


def test_aslan_folder_with_published_descriptors(cli, tmp_path):
    aslan, out = write_aslan(tmp_path / "ASLAN"), ["-o", tmp_path / "out", "--json"]
    rows = cli("experiment", "full-scale", aslan, *out)["full-scale"]
    assert {row["representation"] for row in rows} == {"HOG", "HOF", "HNF", "all"}
    assert min(row["auc"] for row in rows) > 0.95

    ids = [f"{clip:04}.avi" for clip in range(1, N_CLIPS + 1)]
    Collection.from_vectors(histograms(9), ids=ids).save(tmp_path / "clips.npz")
    classes("s", 4, 0, width=N_WORDS).save(tmp_path / "source.npz")
    given = ["--clips", tmp_path / "clips.npz", "--source", tmp_path / "source.npz"]
    for study, folds in {"whitening": {"test"}, "full-scale": {"1", "2", "3"}}.items():
        cli("experiment", study, aslan, *given, *out)
        table = csv.DictReader((tmp_path / "out" / f"{study}.csv").read_text().splitlines())
        assert {row["fold"] for row in table} == folds


def test_baselines_on_video_have_a_column_for_each_channel(cli, shapes, tmp_path):
    options = ["--encoder", "stip", "--set", "size=64", "--set", "words=30", "--json"]
    result = cli("experiment", "full-scale", shapes, *options, "-o", tmp_path)
    auc = {row["representation"]: row["auc"] for row in result["full-scale"]}
    assert set(auc) == {"HOG", "HOF", "HNF", "all"}
    assert auc["all"] > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("whitening target.npz", "give --source"),
        ("source-complexity target.npz --source rich.npz", "--simple-source"),
        ("whitening plain.npz --source rich.npz", "four labelled classes"),
        ("whitening rich.npz --source rich.npz", "two labelled classes that the target lacks"),
        ("whitening target.npz --source rich.npz --exclude nope", "no source has the class"),
        ("whitening target.npz --source rich.npz --attributes plain.csv", "no row for the class"),
        ("study target.npz --source rich.npz --percents 5,200", "at most 100"),
        ("study target.npz --source rich.npz --percents few", "takes numbers"),
        ("study target.npz --source rich.npz --set colour=1", "has the option 'colour'"),
        ("study target.npz --source rich.npz -o rich.csv", "must be a folder"),
    ],
)
def test_bad_input(cli, files, arguments, message):
    assert message in cli("experiment", *arguments.split(), status=2)
    assert not (files / "results").exists()
