import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from vistransfer import _storage
from vistransfer.data import Collection, read_collection
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.tasks import load_estimator

X = np.arange(12.0).reshape(4, 3) % 5
Y = np.array([[1.0], [1], [2], [2]])


def assert_is_the_data(collection):
    np.testing.assert_array_equal(collection.X, X)
    assert list(collection.labels) == ["1", "1", "2", "2"]


def test_npz_round_trip(tmp_path):
    Collection.from_vectors(X, ["a", None, "b", "b"], list("gghh"), fingerprint="mine").save(
        tmp_path / "f.npz"
    )
    loaded = read_collection(tmp_path / "f.npz")
    assert (list(loaded.labels), list(loaded.groups)) == (["a", None, "b", "b"], list("gghh"))
    assert loaded.fingerprint == "mine"
    assert set(np.load(tmp_path / "f.npz")) == {"X", "id", "label", "group", "encoder"}


@pytest.mark.parametrize("stored", [X, X.T, scipy.sparse.csc_array(X.T), X.astype(np.uint8)])
def test_matlab_5_dense_sparse_and_transposed(tmp_path, stored):
    scipy.io.savemat(tmp_path / "f.mat", {"fts": stored, "labels": Y})
    assert_is_the_data(read_collection(tmp_path / "f.mat"))


def test_labels_that_are_not_asked_for_still_show_which_way_the_features_lie(tmp_path):
    scipy.io.savemat(tmp_path / "f.mat", {"Xs": X.T, "Xt": X.T, "Yt": Y})
    unlabelled = read_collection(f"{tmp_path}/f.mat#X=Xt")
    np.testing.assert_array_equal(unlabelled.X, X)
    assert not unlabelled.is_labelled.any()


@pytest.mark.parametrize("sparse", [False, True])
def test_matlab_7_3(tmp_path, sparse):
    with h5py.File(tmp_path / "f.mat", "w", userblock_size=512) as file:
        file["Y"] = Y.T
        if sparse:
            matrix = scipy.sparse.csc_array(X)
            file.create_group("X").attrs["MATLAB_sparse"] = 4
            file.update({"X/data": matrix.data, "X/ir": matrix.indices, "X/jc": matrix.indptr})
        else:
            file["X"] = X.T
    assert_is_the_data(read_collection(tmp_path / "f.mat"))


def test_variables_are_named_when_there_is_a_choice(tmp_path):
    scipy.io.savemat(tmp_path / "f.mat", {"Xs": X + 1, "Xt": X, "Yt": Y})
    with pytest.raises(InputError, match="#X=NAME"):
        read_collection(tmp_path / "f.mat")
    assert_is_the_data(read_collection(f"{tmp_path}/f.mat#X=Xt,label=Yt"))


def test_nan_is_reported_by_row(tmp_path):
    np.save(tmp_path / "f.npy", np.where(X == 3, np.nan, X)[:2])
    with pytest.raises(InputError, match="NaN or infinity in row 2"):
        read_collection(tmp_path / "f.npy")
    (tmp_path / "f.csv").write_text("1,2\n3,NaN\n")
    with pytest.raises(InputError, match="row 2: 'NaN'"):
        read_collection(tmp_path / "f.csv")


def test_pickles_are_never_loaded(tmp_path):
    objects = np.array([{}], dtype=object)
    np.savez(tmp_path / "f.npz", X=X, label=objects)
    np.save(tmp_path / "f.npy", objects)
    for name in ("f.npz", "f.npy"):
        with pytest.raises(InputError, match="save labels and ids as strings") as caught:
            read_collection(tmp_path / name)
        assert "damaged" not in str(caught.value)


def test_the_unpacked_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(_storage, "MAX_UNPACKED_BYTES", 10_000)
    np.savez_compressed(tmp_path / "f.npz", X=np.zeros((100, 100)))
    with pytest.raises(InputError, match="unpacks to over"):
        read_collection(tmp_path / "f.npz")


def test_only_a_damaged_file_is_called_damaged(tmp_path):
    Collection.from_vectors(X).save(tmp_path / "f.npz")
    (tmp_path / "cut.npz").write_bytes((tmp_path / "f.npz").read_bytes()[:200])
    (tmp_path / "text.npz").write_text("1,2")
    with zipfile.ZipFile(tmp_path / "other.npz", "w") as archive:
        archive.writestr("notes.txt", "nothing of NumPy's")
    causes = {
        "cut": "damaged",
        "text": "not an .npz",
        "other": "a zip archive of",
        "f": "not a vis",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.npz: {cause}"):
            load_estimator(tmp_path / f"{name}.npz")


def test_an_empty_matlab_7_3_label_is_no_label(tmp_path):
    with h5py.File(tmp_path / "f.mat", "w", userblock_size=512) as file:
        file["X"] = X.T
        cells = [np.uint16([[97], [98]]), np.uint64([0, 0]), np.uint64([0, 0]), np.array([[3.0]])]
        nodes = [file.create_dataset(f"#refs#/{i}", data=cell) for i, cell in enumerate(cells)]
        for node, kind in zip(nodes, [b"char", b"char", b"double", b"double"], strict=True):
            node.attrs["MATLAB_class"] = np.bytes_(kind)
        nodes[1].attrs["MATLAB_empty"] = nodes[2].attrs["MATLAB_empty"] = 1
        file["label"] = np.array([[node.ref for node in nodes]], dtype=h5py.ref_dtype)
        file.create_dataset("group", data=np.ones((6, 1))).attrs["MATLAB_object_decode"] = 3
    with pytest.warns(VistransferWarning, match="'group' is a string array"):
        assert list(read_collection(tmp_path / "f.mat").labels) == ["ab", None, None, "3"]
