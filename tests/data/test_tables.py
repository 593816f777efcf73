import csv

import numpy as np
import openpyxl
import pytest

from vistransfer.data import Collection, _tables, read_attributes, read_collection, read_pairs
from vistransfer.data._tables import read_table, write_table
from vistransfer.exceptions import InputError, VistransferWarning

LABELS = "path,label,group\nv/a.mp4,NA,1\nv/b.mp4,007,2\nv/c.mp4,,2\n"
PAIRS = "a,b,same,fold\nv/a.mp4,v/b.mp4,1,1\nv/c.mp4,v/a.mp4,0,2\n"
ATTRIBUTES = "class,fast,tall\nrun,1,0\nsit,0,1\n"
FEATURES = "id,label,x,y2,z\np,007,1.5,2,-3.25\nq,NA,4,5.5,6\n"


def semicolons(text):
    return text.replace(",", ";").replace(".5", ",5").replace(".25", ",25")


def shouted_header(text):
    header, _, body = text.partition("\n")
    return f" {header.upper().replace(',', ' , ')}\n{body}"


HABITS = {
    "semicolons and decimal commas": semicolons,
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "header case and spacing": shouted_header,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n"),
    "a title": lambda text: "My clips\n\n" + text,
    "a padded title": lambda text: "Clips, May;;\n" + semicolons(text),
    "Excel's separator line": lambda text: "sep=;\n" + semicolons(text),
    "empty columns": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    "Windows paths": lambda text: text.replace("/", "\\"),
    "two files joined": lambda text: text + text.splitlines()[0],
}


@pytest.fixture
def write(tmp_path):
    (tmp_path / "v").mkdir()
    for name in "abc":
        (tmp_path / "v" / f"{name}.mp4").touch()

    def write(text, name="table.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def content(text, path):
    if text == ATTRIBUTES:
        table = read_attributes(path)
        return table.classes, table.values.tolist()
    if text == PAIRS:
        pairs = read_pairs(path)
        return pairs.clips.items, pairs.index.tolist(), list(pairs.same), list(pairs.folds)
    rows = read_collection(path)
    return rows.items or rows.X.tolist(), list(rows.labels), list(rows.groups)


every_kind = pytest.mark.parametrize(
    "text", [LABELS, PAIRS, ATTRIBUTES, FEATURES], ids=["labels", "pairs", "attributes", "features"]
)


@every_kind
@pytest.mark.parametrize("habit", HABITS)
def test_habits_change_nothing(write, text, habit):
    assert content(text, write(HABITS[habit](text), "other.csv")) == content(text, write(text))


@every_kind
def test_xlsx_equals_csv(write, tmp_path, text):
    book = openpyxl.Workbook()
    book.active.append(["A title"])
    for row in csv.reader(text.splitlines()):
        book.active.append([int(cell) if cell in ("0", "1", "2") else cell for cell in row])
    book.save(tmp_path / "table.XLSX")
    assert content(text, tmp_path / "table.XLSX") == content(text, write(text))


def test_labels_stay_text(write):
    assert list(read_collection(write(LABELS)).labels) == ["NA", "007", None]
    features = read_collection(write(FEATURES))
    assert (list(features.labels), features.X[0].tolist()) == (["007", "NA"], [1.5, 2, -3.25])


@pytest.mark.parametrize(
    ("yes", "no"), [("yes", "No"), ("TRUE", "false"), ("1.0", "0.0"), ("+1", "-1")]
)
def test_spellings_of_same(write, yes, no):
    path = write(f"a,b,same\nv/a.mp4,v/b.mp4,{yes}\nv/a.mp4,v/c.mp4,{no}\n")
    assert list(read_pairs(path).same) == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,same\nv/a.mp4,v/b.mp4,maybe\n", "row 2: 'same' must be 1 or 0"),
        ("a,b,same\n\nv/a.mp4,v/z.mp4,1\n", r"row 3: .*z\.mp4: no such file"),
        ("a,b,same\nv/a.mp4#t=1,2,v/b.mp4,1\n", "row 2: 4 cells .*quotes"),
        ("a,b,same\nv/a.mp4,https://example.invalid/b.mp4,1\n", "row 2: .*only local"),
        ("first,second\nv/a.mp4,v/b.mp4\n", "no header with 'a' and 'b'"),
        ("a,b,b\nv/a.mp4,v/b.mp4,v/c.mp4\n", "2 columns called 'b'"),
        ("a,b\n", "no rows"),
        ("", "empty"),
    ],
)
def test_bad_pairs_name_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        read_pairs(write(text))


def test_other_encodings_and_oversized_tables_are_refused(write, monkeypatch):
    path = write("")
    path.write_bytes("path\ncafé.mp4\n".encode("cp1252"))
    with pytest.raises(InputError, match="not UTF-8"):
        read_collection(path)
    monkeypatch.setattr(_tables, "MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="at most"):
        read_collection(path)


def test_pairs_find_their_vectors_by_the_end_of_a_path(write):
    clips = Collection.from_vectors(np.eye(3), ids=[f"data/v/{name}.mp4" for name in "cba"])
    assert read_pairs(write(PAIRS), clips).clips.X.argmax(axis=1).tolist() == [2, 1, 0]
    with pytest.raises(InputError, match=r"row 3: 'v/c\.mp4' is not in"):
        read_pairs(write(PAIRS), clips.take([1, 2]))


def test_attribute_rows_match_any_spelling_and_name_what_is_missing(write):
    table = read_attributes(write("class,x,y\nPushUps,1,0\nsit,0,0\n"))
    with pytest.warns(VistransferWarning, match="do not vary"):
        assert table.rows_for(["push_ups", "Sit"])["push_ups"].tolist() == [True, False]
    with pytest.raises(InputError, match="'run'"):
        table.rows_for(["run"])


def test_written_text_is_never_a_formula_and_reads_back(tmp_path):
    cells = ["=1+1", "@x", "+cmd", "-1", "'=quoted", "plain"]
    write_table(tmp_path / "out.csv", ["label", "n"], [(cell, -0.5) for cell in cells])
    stored = [row[0] for row in csv.reader((tmp_path / "out.csv").read_text().splitlines())]
    assert stored[1:] == ["'=1+1", "'@x", "'+cmd", "-1", "''=quoted", "plain"]
    assert read_table(tmp_path / "out.csv", ["label"]).column("label") == cells


def test_a_folder_gives_labels_and_leaves_out_clutter(tmp_path):
    names = ["run/2.MP4", "run/10.avi", "run/._2.MP4", "run/.DS_Store", "sit/Thumbs.db", "top.mov"]
    for name in [*names, "sit/take/1.jpg", "sit/take/2.jpg", "cat/1.jpg", "cat/2.jpg"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    with pytest.warns(VistransferWarning, match="read as one clip"):
        found = read_collection(tmp_path)
    assert [item.path.name for item in found.items] == [
        "1.jpg",
        "2.jpg",
        "2.MP4",
        "10.avi",
        "take",
        "top.mov",
    ]
    assert list(found.labels) == ["cat", "cat", "run", "run", "sit", None]


def test_attributes_as_numpy_saves_them_with_the_class_last(write):
    table = read_attributes(write("arms,legs,Class\n1.0e+00,0.0e+00,wave\n0,1,jump\n"))
    assert (table.classes, table.values.tolist()) == (["wave", "jump"], [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("last", "cause"), [('c,"1,300",2', "both commas and points"), ("Total,4.5,6", "the total")]
)
def test_ambiguous_numbers_are_refused(write, last, cause):
    with pytest.raises(InputError, match=f"row 4: .*{cause}"):
        read_collection(write(f"id,x,y\na,1.5,2\nb,3,4\n{last}\n"))
