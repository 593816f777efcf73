"""The demo: similarity learned on some drawn actions, and tested on others."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from vistransfer.data.internal import write_table
from vistransfer.encoders import get_encoder
from vistransfer.experiments._drawing import ACTIONS, attribute_table, draw_folder
from vistransfer.tasks import SimilarityEvaluation, evaluate_similarity

_CLIPS_AN_ACTION, _SOURCE_ACTIONS = 8, 4
_SHOWN = {"target": list(ACTIONS)[:-_SOURCE_ACTIONS], "source": list(ACTIONS)[-_SOURCE_ACTIONS:]}
_DRAWN = (
    "These clips are drawn stick figures, not real footage: the figures show the pipeline at "
    "work, and say nothing of its accuracy on video."
)


def demo_files() -> list[str]:
    """The names of all that `run_demo` writes in its folder."""
    clips = [
        f"drawn-{name}/{action}/{number}.mp4"
        for name, shown in _SHOWN.items()
        for action in shown
        for number in range(_CLIPS_AN_ACTION)
    ]
    return ["report.html", *(f"drawn-{name}.csv" for name in (*_SHOWN, "attributes")), *clips]


def run_demo(folder: Path, *, seed: int = 0, jobs: int | None = None) -> SimilarityEvaluation:
    """Draw a source and a target into `folder`, evaluate the guard, and write the report there."""
    rng = np.random.default_rng(seed)
    for name, shown in _SHOWN.items():
        # The target's bystanders are something to learn to ignore.
        rows = draw_folder(
            folder / f"drawn-{name}", shown, _CLIPS_AN_ACTION, rng, bystander=name == "target"
        )
        write_table(folder / f"drawn-{name}.csv", ["path", "label"], rows)
    attribute_table().save(folder / "drawn-attributes.csv")
    result = evaluate_similarity(
        folder / "drawn-target.csv",
        sources=[folder / "drawn-source.csv"],
        attributes=folder / "drawn-attributes.csv",
        encoder=get_encoder("stip", words=100),
        seed=seed,
        jobs=jobs,
    )
    result = replace(result, notes=[_DRAWN, *result.notes])
    result.write_report(folder / "report.html", title="Same action or not? A demo on drawn clips")
    return result
