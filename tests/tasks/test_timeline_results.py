"""Agreement with marks, and an analyst's tables, on cases small enough to work out by hand."""

import numpy as np
import pytest

from vistransfer.data import Bouts
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.media.writing import write_video
from vistransfer.tasks import bout_statistics, bout_transitions, evaluate_timeline

pytestmark = pytest.mark.filterwarnings("error")


def bouts(*rows, **columns):
    """From "path start end label" texts."""
    paths, starts, ends, labels = zip(*(row.split() for row in rows), strict=True)
    return Bouts.from_columns(
        paths, np.array(starts, float), np.array(ends, float), labels, **columns
    )


@pytest.fixture
def ten_seconds(tmp_path, monkeypatch):
    """The recordings a.mp4 and b.mp4."""
    monkeypatch.chdir(tmp_path)
    for name in ("a.mp4", "b.mp4"):
        write_video(tmp_path / name, np.zeros((10, 16, 16, 3), np.uint8), rate=1)


def test_marks_agree_fully_with_themselves_in_any_spelling_and_pieces():
    marks = bouts("a 1 4 Walk", "a 4 6 sit", "a 8 9 Walk", "b 0 3 sit")
    again = bouts("a 1 2 walk", "a 2 4 walk", "a 4 6 SIT", "a 8 9 walk", "b 0 3 sit")
    assert set(evaluate_timeline(marks, predicted=again).scores.values()) == {1}


def test_accuracy_is_a_mean_over_recordings_of_marked_time():
    marks = bouts("a 0 10 walk", "a 20 50 sit", "b 0 2 walk", groups="PPQ")
    found = evaluate_timeline(marks, predicted=bouts("a 0 30 walk", "a 30 60 sit", "b 0 9 walk"))
    assert found.scores["accuracy"] == (30 / 40 + 1) / 2
    assert found.confusion[None].tolist() == [[20, 10], [0, 12]]
    assert found.scores["macro_f1"] == pytest.approx((40 / 50 + 24 / 34) / 2)
    assert (found.unmarked, found.baseline) == ("unknown", "the commonest class")
    assert found.gains[found.baseline].mean == pytest.approx(0.875 - 0.375)


def test_a_gap_in_the_second_marks_is_wrong_but_is_no_class():
    with pytest.warns(VistransferWarning, match="no bout in 2 marked seconds"):
        found = evaluate_timeline(
            bouts("a 0 4 walk", "a 4 8 sit"), predicted=bouts("a 0 4 walk", "a 4 6 sit")
        )
    assert found.scores["accuracy"] == 0.75
    assert {own["label"]: own["f1"] for own in found.per_class} == {"sit": 2 / 3, "walk": 1}


def test_one_class_is_scored_against_the_rest_of_the_recording(ten_seconds):
    marks, other = bouts("a.mp4 2 4 groom"), bouts("a.mp4 3 4 groom", "a.mp4 6 7 groom")
    found = evaluate_timeline(marks, predicted=other)
    assert (found.unmarked, found.confusion[None].tolist()) == ("none", [[1, 1], [1, 7]])
    assert found.scores["f1_50"] == 2 / 3
    assert found.baselines[found.baseline]["accuracy"] == 0.8
    with pytest.warns(VistransferWarning, match="no bout in 1 marked"):
        assert evaluate_timeline(marks, predicted=other, unmarked="unknown").seconds == 2


def test_a_recording_that_the_other_side_lacks(ten_seconds):
    marks = bouts("a.mp4 2 4 groom", "b.mp4 0 5 groom")
    with pytest.warns(VistransferWarning, match=r'b\.mp4; that time is scored as "none"'):
        person = evaluate_timeline(marks, predicted=bouts("a.mp4 2 4 groom"))
    with pytest.warns(VistransferWarning, match=r"b\.mp4; that time is not scored"):
        model = evaluate_timeline(marks, predicted=bouts("a.mp4 2 4 groom", probabilities=[1]))
    assert (person.scores["accuracy"], model.scores["accuracy"]) == (0.75, 1)
    with pytest.raises(InputError, match="no recording in common"):
        evaluate_timeline(marks, predicted=bouts("c.mp4 2 4 groom"))


def test_two_people_name_their_folders_and_tracks_differently():
    rows = ["{0}/1/a 0 4 walk", "{0}/1/a 4 8 sit", "{0}/2/a 0 3 nod", "{0}/2/a 3 {1} shake"]
    ann = bouts(*(row.format("ann", 4) for row in rows), tracks=["body", "body", "head", "head"])
    bob = bouts(*(row.format("bob", 9) for row in rows), tracks="1122")
    found = evaluate_timeline(ann, predicted=bob)
    assert found.classes == {"body": ["sit", "walk"], "head": ["nod", "shake"]}
    assert found.scores["kappa"] == 1


def test_statistics_join_neighbours_and_list_absent_classes():
    marks = bouts("a 1 2 walk", "a 2 4 walk", "a 4 5 sit", "a 7 8 walk", "b 3 3 sit")
    keys = ("path", "label", "count", "seconds", "mean_seconds", "latency")
    assert [tuple(row[key] for key in keys) for row in bout_statistics(marks)] == [
        ("a", "sit", 1, 1, 1, 4),
        ("a", "walk", 2, 4, 2, 1),
        ("b", "sit", 1, 0, 0, 3),
        ("b", "walk", 0, 0, None, None),
    ]


def test_bins_reach_the_end_of_the_recording(ten_seconds):
    marks = bouts("a.mp4 3 5 groom")
    rows = bout_statistics(marks, bin_seconds=4)
    found = [(row["bin_end"], row["count"], row["seconds"]) for row in rows]
    assert found == [(4, 1, 1), (8, 0, 1), (10, 0, 0)]
    with pytest.raises(InputError, match="would make over"):
        bout_statistics(marks, bin_seconds=1e-9)


def test_transitions_pass_over_none_and_stay_in_their_recording():
    marks = bouts("a 0 1 walk", "a 1 2 none", "a 2 3 walk", "a 3 4 sit", "b 0 1 walk")
    found = [(row["from"], row["to"], row["count"]) for row in bout_transitions(marks)]
    assert found == [("walk", "sit", 1), ("walk", "walk", 1)]
