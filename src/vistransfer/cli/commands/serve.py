import json
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from vistransfer.cli import footage, options
from vistransfer.cli.running import running


def serve(
    folder: footage.LibraryFolder,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    model: options.Model = None,
    export: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Only write the answers there, as pairs.csv and labels.csv."),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Open a page to search a library and to teach it."""
    with running(as_json) as output:
        from vistransfer._extras import import_extra
        from vistransfer.library import Library
        from vistransfer.tasks import SimilarityModel

        library = Library(folder)
        if export:
            pairs, labels = output.destinations.export(export, library.export_answers)
            output.data = {"out": export, "pairs": pairs, "labels": labels}
            output.lines = [f"Wrote {pairs} pairs and {labels} class names to {export}"]
            return
        import_extra("fastapi", "serve")
        import_extra("uvicorn", "serve")
        from vistransfer.web import server

        def announce(url: str) -> None:
            line = json.dumps({"url": url}) if as_json else f"Open {url}  (Ctrl-C stops)"
            print(line, flush=True)

        server.serve(
            library, SimilarityModel.load(model) if model else None, host, port, seed, announce
        )
        raise Exit
