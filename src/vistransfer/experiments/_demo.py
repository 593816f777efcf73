"""The demo: similarity learned on some drawn actions, and tested on others."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from vistransfer.data.internal import write_table
from vistransfer.encoders import get_encoder
from vistransfer.experiments._drawing import ACTIONS, attribute_table, draw_folder
from vistransfer.tasks import SimilarityEvaluation, evaluate_similarity

_CLIPS_AN_ACTION, _SOURCE_ACTIONS = 8, 4
_DRAWN = (
    "These clips are drawn stick figures, not real footage: the figures show the pipeline at "
    "work, and say nothing of its accuracy on video."
)


def run_demo(folder: Path, *, seed: int = 0, jobs: int | None = None) -> SimilarityEvaluation:
    """Draw a source and a target into `folder`, evaluate the guard, and write the report there."""
    rng, actions = np.random.default_rng(seed), list(ACTIONS)
    for name, shown in (
        ("target", actions[:-_SOURCE_ACTIONS]),
        ("source", actions[-_SOURCE_ACTIONS:]),
    ):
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
