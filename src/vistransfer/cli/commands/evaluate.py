from pathlib import Path
from typing import Annotated, Any

from typer import Option

from vistransfer.cli import options, similarity, words
from vistransfer.cli.running import running
from vistransfer.exceptions import InputError


def evaluate(
    given: similarity.Target,
    model: Annotated[
        Path | None, Option(help="Test this similarity or classifier, and fit nothing.")
    ] = None,
    report: Annotated[Path | None, Option(help="Also write an HTML page.")] = None,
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
    """Measure a model, or a way of fitting one, against the baseline."""
    with running(as_json) as output:
        from vistransfer.tasks import evaluate_similarity
        from vistransfer.tasks.internal import KIND, Encoding, read_model, read_target

        output.destinations.named(report)
        fitting: dict[str, Any] = {
            "sources": sources or (),
            "attributes": attributes,
            "phrases": phrases,
            "unlabeled": unlabeled,
            "method": method,
            "space": space,
            "dns": dns,
            "metric": metric,
            "transfer": transfer,
        }
        if model:
            if any(value not in (None, ()) for value in fitting.values()):
                raise InputError("--model is tested as it is; leave fit's options out")
            parsed = options.parse_settings(settings)
            Encoding.of_model(model).agreeing_with(
                options.choose_encoder(encoder, parsed, quality=quality)
            )
            options.refuse_unused(parsed)
            if read_model(model)[0] != KIND:
                from vistransfer.cli.classifier_evaluation import report_classifier

                report_classifier(output, given, model, report=report, jobs=jobs)
                return
        target = read_target(given, clips)
        if not model:
            fitting |= similarity.encoder_and_options(target, encoder, quality, settings)
        result = evaluate_similarity(target, model=model, **fitting, seed=seed, jobs=jobs)
        output.data = similarity.evaluation_data(result)
        output.lines = similarity.evaluation_lines(result)
        if report:
            result.write_report(report, title=f"Same action or not? {Path(given).name}")
            output.lines.append(f"Wrote {report}")
