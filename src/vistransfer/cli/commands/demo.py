from pathlib import Path
from typing import Annotated

from typer import Option

from vistransfer.cli import options, similarity
from vistransfer.cli.running import running


def demo(
    out: Annotated[Path, Option("-o", "--out", help="The folder to write.")] = Path("demo-output"),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Run the main job on drawn clips, with no download."""
    with running(as_json) as output:
        from vistransfer.experiments.internal import demo_files, run_demo

        output.destinations.folder(out, *demo_files(), made_by_us="drawn-attributes.csv")
        result = run_demo(out, seed=seed, jobs=jobs)
        report = out / "report.html"
        output.data = similarity.evaluation_data(result) | {"report": report}
        output.lines = [*similarity.evaluation_lines(result), f"Wrote {report}"]
