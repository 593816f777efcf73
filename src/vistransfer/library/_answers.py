"""What a person has taught a library: answers about pairs, and class names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from vistransfer._typing import StrPath
from vistransfer.data.internal import unify_spellings, write_table
from vistransfer.exceptions import InputError
from vistransfer.library._entries import Entry, Window
from vistransfer.library._store import Store

MAX_LABEL_LENGTH = 100

_SAME_PAIR = "(a_content, a_window, b_content, b_window) IN (VALUES (?, ?, ?, ?), (?, ?, ?, ?))"
_TAUGHT_FILES = """
SELECT * FROM files WHERE content IN (
    SELECT a_content FROM answers UNION SELECT b_content FROM answers
    UNION SELECT content FROM labels
) ORDER BY id DESC
"""


class Answer(NamedTuple):
    a: Window
    b: Window
    same: bool | None  # None for a skipped pair


@dataclass(frozen=True)
class Answers:
    """Every change is on the disk when its method returns.

    Answers about a file that has left the library are kept, and count again if it comes back.
    """

    store: Store

    def add(self, answer: Answer) -> None:
        """Store an answer in place of any earlier one about the pair."""
        a, b = answer.a.key, answer.b.key
        with self.store.transaction(write=True) as database:
            database.execute(f"DELETE FROM answers WHERE {_SAME_PAIR}", (*a, *b, *b, *a))
            database.execute("INSERT INTO answers VALUES (NULL,?,?,?,?,?)", (*a, *b, answer.same))

    def undo(self) -> Answer | None:
        """Take back the last of `pairs`."""
        if not (answers := self.pairs()):
            return None
        a, b = answers[-1].a.key, answers[-1].b.key
        with self.store.transaction(write=True) as database:
            database.execute(f"DELETE FROM answers WHERE {_SAME_PAIR}", (*a, *b, *b, *a))
        return answers[-1]

    def pairs(self) -> list[Answer]:
        """The answers about windows that are in the library, oldest first."""
        with self.store.transaction() as database:
            rows = database.execute("SELECT * FROM answers ORDER BY id").fetchall()
        find = self.row_finder()
        found = [(find(*row[1:3]), find(*row[3:5]), row[5]) for row in rows]
        return [Answer(a, b, None if y is None else bool(y)) for a, b, y in found if a and b]

    def set_label(self, window: Window, label: str) -> str | None:
        """Name a window's class, spelled as it was before. An empty name clears it."""
        label = " ".join(label.split())
        if len(label) > MAX_LABEL_LENGTH:
            raise InputError(f"a class name may have {MAX_LABEL_LENGTH} characters at most")
        [spelled] = unify_spellings([label], self.class_names())
        with self.store.transaction(write=True) as database:
            database.execute(
                "DELETE FROM labels WHERE (content, window_number) = (?,?)", window.key
            )
            if spelled:
                database.execute("INSERT INTO labels VALUES (?, ?, ?)", (*window.key, spelled))
        return spelled or None

    def label_of(self, window: Window) -> str | None:
        with self.store.transaction() as database:
            query = "SELECT label FROM labels WHERE (content, window_number) = (?, ?)"
            return next(database.execute(query, window.key), [None])[0]

    def labels_by_content(self) -> dict[tuple[str, int], str]:
        with self.store.transaction() as database:
            rows = database.execute("SELECT * FROM labels ORDER BY rowid")
            return {(content, number): label for content, number, label in rows}

    def labels(self) -> list[tuple[Window, str]]:
        """The windows in the library that were given a class name."""
        find = self.row_finder()
        named = [(find(*key), label) for key, label in self.labels_by_content().items()]
        return [(window, label) for window, label in named if window]

    def class_names(self) -> list[str]:
        """Those given here, and those of the indexed folders and tables."""
        with self.store.transaction() as database:
            rows = database.execute("SELECT label FROM labels UNION SELECT label FROM files")
            return [label for (label,) in rows if isinstance(label, str)]

    def write_pairs(self, path: StrPath) -> int:
        """Write the table that `fit` takes, and count its rows."""
        answered = [answer for answer in self.pairs() if answer.same is not None]
        rows = [(str(a.item), str(b.item), int(bool(same))) for a, b, same in answered]
        write_table(path, ["a", "b", "same"], rows)
        return len(rows)

    def write_labels(self, path: StrPath) -> int:
        """Write the table that `fit` and `adapt` take, and count its rows."""
        rows = [(str(window.item), label, window.entry.group) for window, label in self.labels()]
        write_table(path, ["path", "label", "group"], rows)
        return len(rows)

    def row_finder(self) -> Callable[[str, int], Window | None]:
        with self.store.transaction() as database:
            # Of equal copies, the first in the library stands for all.
            entries = {e.content: e for e in map(Entry.from_row, database.execute(_TAUGHT_FILES))}

        def find(content: str, number: int) -> Window | None:
            entry = entries.get(content)
            return Window(entry, number) if entry and number < len(entry.times) else None

        return find
