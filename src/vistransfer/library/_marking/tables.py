"""The tables that format 2 adds for marking. Times are whole milliseconds from a file's start."""

MARKING_TABLES = (
    """CREATE TABLE recordings (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, path TEXT NOT NULL, fragment TEXT NOT NULL,
        source TEXT NOT NULL, stamp TEXT NOT NULL, content TEXT NOT NULL, listed INTEGER NOT NULL,
        footage TEXT
    )""",
    "CREATE TABLE recording_groups (recording INTEGER PRIMARY KEY, name TEXT NOT NULL)",
    """CREATE TABLE classes (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, track TEXT NOT NULL, shortcut TEXT NOT NULL,
        colour TEXT NOT NULL, position INTEGER NOT NULL
    )""",
    """CREATE TABLE marks (
        recording INTEGER, start_ms INTEGER, end_ms INTEGER, class INTEGER, accepted INTEGER,
        PRIMARY KEY (recording, start_ms, class)
    ) WITHOUT ROWID""",
    "CREATE TABLE edits (id INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE, json TEXT NOT NULL)",
    "CREATE TABLE proposals (recording INTEGER PRIMARY KEY, json TEXT NOT NULL)",
)
