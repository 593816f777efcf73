from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vistransfer.cli import footage, options
from vistransfer.cli.running import running
from vistransfer.exceptions import InputError


def index(
    source_of_items: Annotated[
        str, Argument(metavar="INPUT", help="A video, folder, table or feature file.")
    ],
    out: Annotated[Path, Option("-o", "--out", metavar="LIBRARY", help="The library's folder.")],
    window: footage.Window = None,
    stride: footage.Stride = None,
    crop: footage.Crop = None,
    sources: footage.VocabularySources = None,
    model: footage.EncoderOfModel = None,
    encoder: options.EncoderName = None,
    quality: options.Quality = None,
    settings: options.Settings = None,
    device: footage.Device = "cpu",
    cluster: footage.Cluster = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Build a searchable library, or bring one up to date. A window is 4 seconds by default."""
    with running(as_json) as output:
        from vistransfer._cluster import connect, jobs_for
        from vistransfer.data import read_collection
        from vistransfer.encoders import fit_vocabulary
        from vistransfer.encoders.internal import check_runs_on, default_encoder_name, for_device
        from vistransfer.library import Library
        from vistransfer.media.item import parse_region
        from vistransfer.tasks.internal import Encoding, located

        output.destinations.folder(out)
        collection = read_collection(source_of_items)
        parsed = options.parse_settings(settings)
        default = default_encoder_name(collection)
        chosen = options.choose_encoder(encoder, parsed, quality=quality, default=default)
        options.refuse_unused(parsed)
        if model:
            encoding = Encoding.of_model(model).agreeing_with(chosen and for_device(chosen, device))
            if not (chosen := encoding.encoder):
                raise InputError(f"{model}: it was fitted on feature files, and has no encoder")
            check_runs_on(chosen, device, model)
        with connect(cluster) as executor:
            jobs = jobs_for(executor, jobs)
            if chosen and sources:
                samples = [located(source, executor) for source in sources]
                chosen = fit_vocabulary(chosen, *samples, seed=seed, jobs=jobs, executor=executor)
            library = Library.index(
                collection,
                out,
                window=window,
                stride=stride,
                crop=None if crop is None else parse_region(crop),
                encoder=chosen,
                device=device,
                jobs=jobs,
                executor=executor,
            )
        changes = asdict(library.changes)
        output.data = {"out": out, "files": library.n_files, "windows": len(library), **changes}
        news = ", ".join(f"{count} {state}" for state, count in changes.items() if count)
        output.lines = [f"{out} holds {len(library)} windows of {library.n_files} files: {news}"]
