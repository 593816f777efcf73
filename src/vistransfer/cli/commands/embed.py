from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vistransfer.cli import options
from vistransfer.cli.running import running
from vistransfer.exceptions import InputError


def embed(
    source_of_items: Annotated[str, Argument(metavar="INPUT", help="An item, folder or table.")],
    out: Annotated[Path, Option("-o", "--out", help="The feature file to write (.npz).")],
    sources: Annotated[
        list[str] | None, Option("--source", metavar="INPUT", help="Clips to fit a vocabulary on.")
    ] = None,
    model: Annotated[Path | None, Option(help="Use this model's encoder.")] = None,
    encoder: options.EncoderName = None,
    quality: options.Quality = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Turn clips or images into vectors."""
    with running(as_json) as output:
        from vistransfer import encoders
        from vistransfer.data import read_collection
        from vistransfer.encoders._registry import default_encoder_name, fingerprint_in_words
        from vistransfer.tasks._encoding import Encoding

        if out.suffix.lower() != ".npz":
            raise InputError(f"{out}: the name of a feature file must end in .npz")
        collection = read_collection(source_of_items)
        parsed = options.parse_settings(settings)
        default = default_encoder_name(collection)
        chosen = options.choose_encoder(encoder, parsed, quality=quality, default=default)
        options.refuse_unused(parsed)
        if model:
            embedded = Encoding.of_model(model).agreeing_with(chosen).embed(collection, jobs=jobs)
        else:
            if chosen and sources:
                chosen = encoders.fit_vocabulary(chosen, *sources, seed=seed, jobs=jobs)
            embedded = encoders.embed(collection, chosen, jobs=jobs)
        embedded.save(out)
        count, width = embedded.vectors.shape
        output.data = {"out": out, "count": count, "width": width, "encoder": embedded.fingerprint}
        made_by = fingerprint_in_words(embedded.fingerprint)
        output.lines = [f"Wrote {count} vectors of {width} values from {made_by} to {out}"]


COMMANDS = [embed]
