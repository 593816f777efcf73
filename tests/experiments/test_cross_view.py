import numpy as np
import pytest

from tests.crossview.scenes import camera, performances
from vistransfer.data import Collection
from vistransfer.exceptions import InputError
from vistransfer.experiments import Runner, cross_view
from vistransfer.experiments._cross_view import make_split
from vistransfer.experiments._cross_view_trials import METHODS, Task, training_data
from vistransfer.experiments._view_sets import read_view_set

SERIAL = Runner(jobs=1)


@pytest.fixture
def views(rng):
    latent, y = performances(rng, 4, 30)
    people = np.arange(len(y)) // 12
    return [
        Collection.from_vectors(camera(rng, latent, width), y, people, name=name)
        for name, width in {"front": 10, "side": 10, "top": 13}.items()
    ]


def values(rows):
    return set(rows[:, 0])


def test_the_orphan_is_in_no_pair_and_no_tested_person_in_any_fit(views):
    split = make_split(read_view_set(views), 0, 0, 10, None)
    sources, pairs, (rows, labels) = training_data(split, Task("cca", "top", "2", 0.6))
    tested, top = ~split.training["top"], views[2]
    assert not set(top.groups[tested]) & set(top.groups[~tested])
    assert set(labels) == {None}
    assert not values(rows) & values(top.X[tested])
    for view in views[:2]:
        ours, theirs = (
            [side.X[:, 0].tolist().index(value) for value in paired[:, 0]]
            for side, paired in zip((view, top), pairs[view.name], strict=True)
        )
        assert ours == theirs
        assert set(top.labels[theirs]) == {"0", "1", "3"}
        assert not values(sources[view.name][0]) & values(view.X[tested])
        assert "2" in sources[view.name][1]


def test_partial_mode_labels_a_share_of_the_training_rows_only(views):
    split = make_split(read_view_set(views), 0, 0, 10, None)
    _, pairs, (rows, labels) = training_data(split, Task("cca", "top", None, 0.2))
    assert pairs is None
    assert sum(label is not None for label in labels) == 12
    assert not values(rows) & values(views[2].X[~split.training["top"]])


def test_the_second_repeat_swaps_the_halves(views):
    first, second = (make_split(read_view_set(views), i, 0, 10, None) for i in range(2))
    np.testing.assert_array_equal(first.training["top"], ~second.training["top"])


def test_shuffled_labels_give_chance(views, rng):
    y = rng.permutation(views[0].labels)
    shuffled = [Collection.from_vectors(v.X, y, v.groups, name=v.name) for v in views]
    found = cross_view(*shuffled, methods=["cca", "svmsut"], n_repeats=2, runner=SERIAL).summary
    for mode in ("correspondence", "partial"):
        assert all(row["accuracy"] < 0.35 for row in found[mode]["one_source"].values())


def test_the_command_reports_both_modes_from_one_source_and_several(views, cli, tmp_path):
    np.savez(
        archive := tmp_path / "views.npz",
        y=views[0].labels.astype(str),
        **{v.name: v.X for v in views},
    )
    names = ["no-transfer", "mixsvm", "cca", "bilingual-words", "auto"]
    flags = [part for name in names for part in ("--method", name)]
    flags += ["--orphans", 1, "--jobs", 1, "-o", tmp_path, "--json"]
    found = cli("experiment", "cross-view", archive, *flags)
    for mode in ("correspondence", "partial"):
        single, several = found[mode]["one_source"], found[mode]["several_sources"]
        assert list(single) == names
        assert "lwe-view-fusion" in several
        assert single["no-transfer"]["accuracy"] < 0.6 < single["auto"]["accuracy"]
        assert (tmp_path / f"{mode}.csv").exists()
    assert "Partially labelled mode" in (tmp_path / "report.html").read_text()


@pytest.fixture
def skeletons(rng):
    view, action, subject = np.indices((2, 3, 8)).reshape(3, -1)
    sway = np.sin(np.arange(14))[:, None, None] * rng.normal(size=(3, 1, 4, 3))
    joints = [np.roll(sway[a], v, axis=2) for v, a in zip(view, action, strict=True)]
    joints = np.concatenate(joints) + rng.normal(0, 0.05, (14 * len(view), 4, 3))
    length = np.full(len(view), 14)
    return {"joints": joints, "length": length, "action": action, "subject": subject, "view": view}


def test_skeletons_get_a_vocabulary_a_camera_and_every_row(skeletons, tmp_path):
    np.savez(archive := tmp_path / "skeletons.npz", **skeletons)
    names = [name for name in METHODS if name not in ("split-features", "virtual-views")]
    found = cross_view(archive, modes=["partial"], methods=names, n_words=18, runner=SERIAL)
    rows = found.summary["partial"]["one_source"]
    assert list(rows) == names
    assert rows["cca"]["accuracy"] > 0.9


def test_the_vocabularies_never_see_a_tested_person(skeletons, tmp_path):
    def training_words():
        np.savez(archive := tmp_path / "skeletons.npz", **skeletons)
        split = make_split(read_view_set([archive]), 0, 0, 18, None)
        return split.training["0"], [X["0"][split.training["0"]] for X in split.features.values()]

    training, before = training_words()
    skeletons["joints"][np.repeat(np.tile(~training, 2), 14)] **= 3
    np.testing.assert_array_equal(training_words()[1], before)


def test_bad_archives_name_their_fault(skeletons, views, tmp_path):
    np.savez(archive := tmp_path / "bad.npz", **(skeletons | {"joints": skeletons["joints"][1:]}))
    with pytest.raises(InputError, match="cut up by 'length'"):
        cross_view(archive)
    np.savez(archive, front=views[0].X, side=views[1].X)
    with pytest.raises(InputError, match="needs labels"):
        cross_view(archive)
    with pytest.raises(InputError, match="widths differ"):
        cross_view(*views[1:], methods=["no-transfer"], runner=SERIAL)
