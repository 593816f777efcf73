from pathlib import Path
from typing import Annotated

from typer import Option

from vistransfer.cli import options, similarity
from vistransfer.cli.flags import flags_from_dataclass
from vistransfer.cli.running import running
from vistransfer.exceptions import InputError


@flags_from_dataclass
def evaluate(
    given: similarity.Target,
    model: Annotated[
        Path | None, Option(help="Test this similarity or classifier, and fit nothing.")
    ] = None,
    report: Annotated[Path | None, Option(help="Also write an HTML page.")] = None,
    clips: options.Clips = None,
    *,
    flags: similarity.FitFlags,
    as_json: options.Json = False,
) -> None:
    """Measure a model, or a way of fitting one, against the baseline."""
    with running(as_json) as output:
        from vistransfer.tasks import evaluate_similarity
        from vistransfer.tasks.internal import KIND, Encoding, read_model, read_target

        output.destinations.named(report)
        if model:
            if flags.method_arguments:
                raise InputError("--model is tested as it is; leave fit's options out")
            parsed = options.parse_settings(flags.settings)
            Encoding.of_model(model).agreeing_with(
                options.choose_encoder(flags.encoder, parsed, quality=flags.quality)
            )
            options.refuse_unused(parsed)
            if read_model(model)[0] != KIND:
                from vistransfer.cli.classifier_evaluation import report_classifier

                report_classifier(output, given, model, report=report, jobs=flags.jobs)
                return
        target = read_target(given, clips)
        if model:
            result = evaluate_similarity(target, model=model, seed=flags.seed, jobs=flags.jobs)
        else:
            result = evaluate_similarity(target, **flags.arguments(target))
        output.data = similarity.evaluation_data(result)
        output.lines = similarity.evaluation_lines(result)
        if report:
            result.write_report(report, title=f"Same action or not? {Path(given).name}")
            output.lines.append(f"Wrote {report}")
