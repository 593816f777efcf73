"""Ordinary tables that are easy to misread, through the command where it shows the difference.

The other test files have small copies of each kind, which need no data.
"""

import numpy as np
import pytest

from vistransfer.data import read_attributes, read_collection
from vistransfer.exceptions import VistransferWarning


@pytest.fixture(autouse=True)
def among_the_tables(real_data, monkeypatch):
    monkeypatch.chdir(real_data / "awkward/tables")


def test_a_model_finds_its_columns_and_classes_by_name(cli, tmp_path):
    assert set(read_collection("target-some-blank.csv").labels) == {"0", "1", "2", None}
    inputs = ("--source", "train.csv", "--target", "target-some-blank.csv")
    cli("adapt", *inputs, "--method", "source-only", "-o", tmp_path / "model")
    plain, by_name = (
        cli("evaluate", name, "--model", tmp_path / "model", "--json")["accuracy"]
        for name in ("test.csv", "test-sorted-columns.csv")
    )
    assert by_name == plain > 0.9


def test_a_saved_index_is_no_feature():
    with pytest.warns(VistransferWarning, match="'Unnamed: 0' is not used"):
        indexed = read_collection("noise-unnamed0.csv")
    np.testing.assert_array_equal(indexed.X, read_collection("noise.csv").X)


def test_labels_groups_and_ticks():
    assert len(set(read_collection("group-case.csv").groups)) == 3
    assert read_collection("clips-class.csv").is_labelled.all()
    assert read_attributes("tick-attr.csv").values.tolist() == [[1, 0, 0], [0, 1, 1], [0, 1, 1]]


@pytest.mark.parametrize("name", ["excel-windows.csv", "excel-unicode.txt"])
def test_excel_s_files(name):
    assert list(read_collection(name).labels) == ["Bücken", "Hampelmann für Anfänger"]


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ("counts-thousands.csv", "row 2: '1,200' could be 1200 or 1.2"),
        ("dup-pairs.csv --clips dup-ids.npz", "the id '0.mp4' is repeated"),
        ("pandas-labels.npz", "save labels and ids as strings"),
    ],
)
def test_a_refusal_names_its_cause(cli, tmp_path, inputs, cause):
    message = cli("fit", *inputs.split(), "-o", tmp_path / "model", status=2)
    assert cause in message
    assert "damaged" not in message
