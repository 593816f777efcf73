import numpy as np
import pytest

from tests.tasks.captions import SEEN, UNSEEN, captioned
from vistransfer.data import Collection
from vistransfer.exceptions import InputError
from vistransfer.experiments import few_shot
from vistransfer.experiments._episodes import draw_episode, group_codes
from vistransfer.experiments._new_classes import FEW_SHOT, ZERO_SHOT

LABELS = np.repeat(list("abcdefg"), 9)
PEOPLE = np.tile(np.arange(9), 7)


@pytest.mark.parametrize("groups", [PEOPLE, np.arange(63) // 2], ids=["people", "videos"])
@pytest.mark.parametrize("shots", [1, 5])
def test_episodes_keep_groups_and_classes_apart(groups, shots):
    for seed in range(20):
        source, support, query = draw_episode(LABELS, groups, 5, shots, 3, [seed])
        assert not set(groups[support]) & set(groups[query])
        assert list(np.unique(LABELS[support], return_counts=True)[1]) == [shots] * 5
        assert set(LABELS[query]) == set(LABELS[support]) == set(LABELS) - set(LABELS[source])


def test_the_source_leaves_out_the_groups_of_the_query_where_it_can():
    groups = np.arange(63) // 2
    for seed in range(20):
        source, _, query = draw_episode(LABELS, groups, 3, 0, None, [seed])
        assert len(query) == 27
        assert not set(groups[source]) & set(groups[query])


def test_rows_without_a_group_stand_alone():
    codes = group_codes(np.array([None, "x", None, "x"]))
    assert len(set(codes)) == 3
    assert codes[1] == codes[3]


def test_too_many_shots_are_refused():
    with pytest.raises(InputError, match="fewer shots"):
        draw_episode(LABELS, PEOPLE, 5, 9, 3, [0])


def test_a_copy_in_the_same_group_cannot_help(rng):
    """Labels carry no signal here, except through each clip's copy."""
    X = np.repeat(rng.normal(size=(60, 16)), 2, axis=0)
    clips = Collection.from_vectors(X, np.arange(120) // 4 % 6, np.arange(120) // 2)
    found = few_shot(clips, shots=[5], n_episodes=60, methods=["nearest-example"]).summary
    assert found["shots"][5]["accuracy"]["nearest-example"]["mean"] < 0.27
    with pytest.raises(InputError, match="names needs vectors from the encoder xclip"):
        few_shot(clips, methods=["names"])


def test_both_commands_report_every_method_with_intervals(hub, cli, tmp_path):
    captioned(SEEN | UNSEEN).save(clips := tmp_path / "clips.npz")
    flags = ["-o", tmp_path, "--json", "--jobs", 1]
    zero = cli("experiment", "zero-shot", clips, "--repeats", 2, "--unseen", 2, *flags)
    assert tuple(zero["accuracy"]) == ZERO_SHOT
    assert zero["accuracy"]["names"] == {"mean": 1, "low": 1, "high": 1}
    few = cli("experiment", "few-shot", clips, "--ways", 3, "--shots", 1, "--episodes", 2, *flags)
    assert tuple(few["shots"]["1"]["accuracy"]) == FEW_SHOT
    assert few["shots"]["1"]["accuracy"]["names+examples"]["mean"] == 1
    assert "3-way 1-shot" in (tmp_path / "report.html").read_text()
