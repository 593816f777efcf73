from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vistransfer.cli import options
from vistransfer.cli.experiments import _shared as shared
from vistransfer.exceptions import InputError

Target = Annotated[str, Argument(metavar="INPUT", help="The target's labelled clips.")]
Source = Annotated[str, Option(metavar="INPUT", help="Labelled clips from elsewhere.")]
ClassMap = Annotated[
    Path | None,
    Option(metavar="TABLE", help="Columns source and target: one class teaches another."),
]


def domain_pairs(
    domains: Annotated[
        list[str], Argument(metavar="INPUT...", help="One labelled input for each domain.")
    ],
    methods: Annotated[
        list[str] | None,
        Option("--method", help="A row of the table; repeatable. All by default."),
    ] = None,
    classifier: Annotated[
        str, Option(help="logistic, svm, nearest or nearest-angle.")
    ] = "logistic",
    prepare: Annotated[
        str | None,
        Option(metavar="STEP,...", help="Of sum, root, standardise and unit; or none."),
    ] = None,
    source_labels: Annotated[
        int | None, Option(min=1, help="Labelled source rows a class; all by default.")
    ] = None,
    target_labels: Annotated[int, Option(min=0, help="Labelled target rows a class.")] = 0,
    repeats: shared.Repeats = 5,
    encoder: options.EncoderName = None,
    settings: options.Settings = None,
    out: shared.Out = Path("results"),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    cluster: shared.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Adapt each domain to each other one, as in the Office-Caltech table."""
    with shared.experiment(out, jobs, cluster, as_json) as run:
        from vistransfer import experiments

        parsed = options.parse_settings(settings)
        chosen = options.choose_encoder(encoder, parsed)
        steps = None if prepare is None else prepare.lower().replace(",", " ").split()
        findings = experiments.domain_pairs(
            _by_name(domains),
            methods=methods,
            options=parsed,
            classifier=classifier.lower(),
            prepare=[] if steps == ["none"] else steps,
            source_labels=source_labels,
            target_labels=target_labels,
            n_repeats=repeats,
            encoder=chosen,
            random_state=seed,
            runner=run.runner,
        )
        run.finish(findings)


def _by_name(paths: list[str]) -> dict[str, str]:
    """Each input under its file's name, or under its whole path if those do not differ."""
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise InputError("a domain is given twice")
    short = {Path(path).resolve().stem: path for path in paths}
    return short if len(short) == len(paths) else {path: path for path in paths}


def features_or_classifiers(
    target: Target,
    source: Source,
    class_map: ClassMap = None,
    shots: Annotated[str, Option(help="Labelled target clips a class.")] = "1,3,5,10",
    repeats: shared.Repeats = 10,
    encoder: options.EncoderName = None,
    settings: options.Settings = None,
    out: shared.Out = Path("results"),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    cluster: shared.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Transferring features against transferring classifiers, with a few target labels."""
    with shared.experiment(out, jobs, cluster, as_json) as run:
        from vistransfer import experiments

        parsed = options.parse_settings(settings)
        chosen = options.choose_encoder(encoder, parsed)
        options.refuse_unused(parsed)
        findings = experiments.features_or_classifiers(
            target,
            source,
            class_map=class_map,
            shots=shared.parse_numbers(shots, "--shots"),  # type: ignore[arg-type]
            n_repeats=repeats,
            encoder=chosen,
            random_state=seed,
            runner=run.runner,
        )
        run.finish(findings)


def detection(
    target: Target,
    source: Source,
    class_map: ClassMap = None,
    overlap: Annotated[
        float, Option(help="The intersection over union in time that makes a detection right.")
    ] = 0.25,
    points: Annotated[int, Option(min=1, help="The most interest points from a clip.")] = 200,
    repeats: shared.Repeats = 3,
    settings: options.Settings = None,
    out: shared.Out = Path("results"),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    cluster: shared.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Find the source's actions in the target's clips, joined end to end."""
    with shared.experiment(out, jobs, cluster, as_json) as run:
        from vistransfer import experiments

        parsed = options.parse_settings(settings)
        encoder = options.choose_encoder("stip", parsed)
        findings = experiments.cross_dataset_detection(
            target,
            source,
            class_map=class_map,
            overlap=overlap,
            points_per_clip=points,
            n_repeats=repeats,
            options=parsed,
            encoder=encoder,
            random_state=seed,
            runner=run.runner,
        )
        run.finish(findings)
