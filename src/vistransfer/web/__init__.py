"""Private: the page for searching and teaching a library. Modules here parse, call and send."""
