"""The page's routes. A request names footage by numbers from the library, never by a path."""

import math
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, Field

from vistransfer._parallel import worker_count
from vistransfer.exceptions import InputError
from vistransfer.library import Library
from vistransfer.library.internal import Answer, Teacher, Window
from vistransfer.media.item import Item
from vistransfer.media.preview import preview, thumbnail
from vistransfer.tasks import SimilarityModel
from vistransfer.tasks.internal import reads_words
from vistransfer.web.guard import Guard

PAGE_SIZE = 24

_STATIC = Path(__file__).with_name("static")
_FILES = {
    "index.html": "text/html",
    "style.css": "text/css",
    "icon.svg": "image/svg+xml",
    **dict.fromkeys(["main.js", "clips.js", "search.js", "teach.js"], "text/javascript"),
}

Number = Annotated[int, Field(ge=0, lt=2**62)]


class Clip(BaseModel):
    file: Number
    window: Number


class PairAnswer(BaseModel):
    a: Clip
    b: Clip
    same: bool | None


class ClassName(BaseModel):
    clip: Clip
    label: str = Field(max_length=1000)


def create_app(
    library: Library,
    model: SimilarityModel | None = None,
    *,
    host: str = "127.0.0.1",
    seed: int = 0,
) -> FastAPI:
    """The application for one library. Searches use `model`, or what has been taught if asked."""
    library._check_model(model)
    app = FastAPI(openapi_url=None)  # its documentation pages load scripts from elsewhere
    app.middleware("http")(Guard(host))
    teacher, answers = Teacher(library, seed=seed), library._answers
    decoding = threading.Semaphore(worker_count(None))

    @app.exception_handler(InputError)
    def refuse(request: Request, error: InputError) -> Response:
        return JSONResponse({"detail": _text(str(error))}, 400)

    def window_of(file: int, number: int) -> Window:
        found = library._store.entries(id=file)
        if not found or number >= len(found[0].times):
            raise HTTPException(404, "that clip is not in the library; reload the page")
        return Window(found[0], number)

    def describe(
        window: Window, first: int | None = None, last: int | None = None
    ) -> dict[str, Any]:
        entry, number = window
        first, last = (number if end is None else end for end in (first, last))
        start, end = float(entry.times[first, 0]), float(entry.times[last, 1])
        return {
            "file": entry.id,
            "window": number,
            "name": _text(entry.name),
            "start": start,
            "end": None if math.isnan(end) else end,
            "still": entry.item.is_image,
            "label": _text(answers.label_of(window) or entry.label or ""),
            # The content in the address lets a browser keep what it has fetched.
            "media": f"file={entry.id}&first={first}&last={last}&content={entry.content[:16]}",
        }

    def question(pair: tuple[Window, Window] | None) -> dict[str, Any]:
        return {"pair": pair and list(map(describe, pair)), "counts": teacher.counts()}

    @lru_cache(maxsize=128)
    def rendered(render: Callable[[Item], bytes], item: Item, content: str) -> bytes:
        with decoding:
            return render(item)

    def media(render: Callable[[Item], bytes], kind: str, file: int, *span: int) -> Response:
        entry = window_of(file, max(span)).entry
        content = rendered(render, entry.span(min(span), max(span)), entry.content)
        return Response(
            content, media_type=kind, headers={"Cache-Control": "private, max-age=86400"}
        )

    @app.get("/api/library")
    def summary() -> dict[str, Any]:
        return {
            "name": _text(library.folder.resolve().name),
            "files": library.n_files,
            "windows": len(library),
            "reads_words": reads_words(library.encoding),
            "classes": sorted(answers.class_names(), key=str.casefold),
            "counts": teacher.counts(),
        }

    @app.get("/api/clips")
    def browse(page: Number = 0) -> dict[str, Any]:
        snapshot = library._space().snapshot
        # Shuffled, since the windows in order would fill a page with one minute of one file.
        shuffled = np.random.default_rng(seed).permutation(len(snapshot))
        positions = np.sort(shuffled[page * PAGE_SIZE :][:PAGE_SIZE])
        windows = library._store.windows_at(snapshot, positions)
        return {
            "clips": list(map(describe, windows)),
            "more": len(library) > (page + 1) * PAGE_SIZE,
        }

    @app.get("/api/search")
    def search(
        text: Annotated[str | None, Query(max_length=1000)] = None,
        file: Number | None = None,
        window: Number = 0,
        page: Annotated[int, Query(ge=0, le=100)] = 0,
        taught: bool = False,
    ) -> dict[str, Any]:
        like = None if file is None else library._vectors([window_of(file, window)])[0]
        chosen = None if like is None else (teacher.refit() if taught else None) or model
        found = library._find(like, text, (page + 1) * PAGE_SIZE + 1, chosen, [])
        clips = [
            describe(moment.best, moment.first, moment.last) | {"score": moment.score}
            for moment in found[page * PAGE_SIZE :]
        ]
        return {"clips": clips[:PAGE_SIZE], "more": len(clips) > PAGE_SIZE}

    @app.get("/api/thumbnail")
    def picture(file: Number, first: Number, last: Number) -> Response:
        return media(thumbnail, "image/jpeg", file, first, last)

    @app.get("/api/preview")
    def video(file: Number, first: Number, last: Number) -> Response:
        return media(preview, "video/mp4", file, first, last)

    @app.post("/api/label")
    def name_class(given: ClassName) -> dict[str, Any]:
        window = window_of(given.clip.file, given.clip.window)
        answers.set_label(window, _text(given.label))
        return describe(window)

    @app.get("/api/question")
    def ask() -> dict[str, Any]:
        return question(teacher.next_pair())

    @app.post("/api/answer")
    def answer(given: PairAnswer) -> dict[str, Any]:
        a, b = (window_of(clip.file, clip.window) for clip in (given.a, given.b))
        if a.key == b.key:
            raise InputError("a pair is two different clips")
        answers.add(Answer(a, b, given.same))
        return question(teacher.next_pair())

    @app.post("/api/undo")
    def undo() -> dict[str, Any]:
        undone = answers.undo()
        return question((undone.a, undone.b) if undone else teacher.next_pair())

    @app.get("/api/estimate")
    def estimate() -> dict[str, Any]:
        return teacher.estimate()

    @app.get("/download/{name}")
    def download(name: str) -> Response:
        writers: dict[str, Callable[[Path], object]] = {
            "pairs.csv": answers.write_pairs,
            "labels.csv": answers.write_labels,
            "similarity.model": teacher.save_model,
        }
        if name not in writers:
            raise HTTPException(404)
        with TemporaryDirectory() as folder:
            writers[name](Path(folder, name))
            headers = {"Content-Disposition": f'attachment; filename="{name}"'}
            kind = "text/csv" if name.endswith(".csv") else "application/octet-stream"
            return Response(Path(folder, name).read_bytes(), headers=headers, media_type=kind)

    @app.get("/")
    @app.get("/{name}")
    def static(name: str = "index.html") -> Response:
        if name not in _FILES:
            raise HTTPException(404)
        return FileResponse(_STATIC / name, media_type=_FILES[name])

    return app


def _text(name: str) -> str:
    """A file name may hold bytes that are not text."""
    return name.encode(errors="replace").decode()
