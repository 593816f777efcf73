from pathlib import Path
from typing import Annotated

from typer import Option

from vistransfer.cli import options, similarity, words
from vistransfer.cli.running import running


def fit(
    given: similarity.Target,
    out: Annotated[Path, Option("-o", "--out", help="The model file to write.")],
    clips: options.Clips = None,
    sources: options.Sources = None,
    attributes: words.Attributes = None,
    phrases: words.Phrases = None,
    unlabeled: options.Unlabeled = None,
    method: similarity.Method = None,
    space: similarity.Space = None,
    dns: similarity.Dns = None,
    metric: similarity.Metric = None,
    transfer: similarity.Transfer = None,
    encoder: options.EncoderName = None,
    quality: options.Quality = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Learn a similarity from labelled pairs or clips."""
    with running(as_json) as output:
        from vistransfer.tasks import SimilarityModel
        from vistransfer.tasks.internal import read_target

        output.destinations.named(out)
        target = read_target(given, clips)
        model = SimilarityModel.fit(
            target,
            sources=sources or (),
            attributes=attributes,
            phrases=phrases,
            unlabeled=unlabeled,
            method=method,
            space=space,
            dns=dns,
            metric=metric,
            transfer=transfer,
            **similarity.encoder_and_options(target, encoder, quality, settings),
            seed=seed,
            jobs=jobs,
        )
        model.save(out)
        output.data = {
            "out": out,
            "method": model.method,
            "gain": model.gain and vars(model.gain),
            "estimated_accuracy": model.estimated_accuracy,
            "candidates": model.candidates,
            "notes": model.notes,
        }
        output.lines = [f"Method: {model.method}"]
        if model.gain:
            output.lines += [
                f"Held-out accuracy: {model.estimated_accuracy:.1%}",
                f"Gain over plain cosine: {model.gain}",
            ]
        output.lines += [*model.notes, f"Wrote {out}"]
