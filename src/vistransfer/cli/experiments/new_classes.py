from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from vistransfer.cli import options, words
from vistransfer.cli.experiments import _shared as shared

Clips = Annotated[str, Argument(metavar="INPUT", help="Labelled clips, or their vectors.")]
Methods = Annotated[
    str | None, Option(metavar="NAMES", help="With commas between them; all that apply by default.")
]


def zero_shot(
    clips: Clips,
    unseen: Annotated[int | None, Option(help="Classes held out; half by default.")] = None,
    repeats: shared.Repeats = 10,
    methods: Methods = None,
    attributes: words.Attributes = None,
    phrases: words.Phrases = None,
    encoder: options.EncoderName = None,
    out: shared.Out = Path("results"),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    cluster: shared.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Label classes with no examples, on class-disjoint splits."""
    with shared.experiment(out, jobs, cluster, as_json) as run:
        from vistransfer import experiments

        findings = experiments.zero_shot(
            clips,
            n_unseen=unseen,
            n_repeats=repeats,
            methods=words.parse_names(methods and methods.lower()),
            attributes=attributes,
            phrases=phrases,
            encoder=encoder,
            random_state=seed,
            runner=run.runner,
        )
        run.finish(findings)


def few_shot(
    clips: Clips,
    ways: Annotated[int, Option(help="Classes in an episode.")] = 5,
    shots: Annotated[str, Option(help="Examples of each class.")] = "1,5",
    queries: Annotated[int, Option(help="The most clips of each class to label.")] = 15,
    episodes: Annotated[int, Option(help="Episodes for each number of shots.")] = 200,
    methods: Methods = None,
    attributes: words.Attributes = None,
    phrases: words.Phrases = None,
    encoder: options.EncoderName = None,
    out: shared.Out = Path("results"),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    cluster: shared.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Label classes from one or five examples, in episodes that keep groups apart."""
    with shared.experiment(out, jobs, cluster, as_json) as run:
        from vistransfer import experiments

        counts: list[Any] = shared.parse_numbers(shots, "--shots")
        findings = experiments.few_shot(
            clips,
            ways=ways,
            shots=counts,
            n_queries=queries,
            n_episodes=episodes,
            methods=words.parse_names(methods and methods.lower()),
            attributes=attributes,
            phrases=phrases,
            encoder=encoder,
            random_state=seed,
            runner=run.runner,
        )
        run.finish(findings)
