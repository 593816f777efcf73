"""The flags of commands that read long videos or run elsewhere."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Window = Annotated[
    float | None, Option(metavar="SECONDS", help="Cut videos into windows of this length.")
]
Stride = Annotated[
    float | None,
    Option(
        metavar="SECONDS", help="From one window's start to the next; half a window by default."
    ),
]
Crop = Annotated[
    str | None, Option(metavar="X,Y,WIDTH,HEIGHT", help="Use only this region, in pixels.")
]
Threshold = Annotated[
    float | None,
    Option(
        min=0,
        max=1,
        help='With --window: time in which no class is this probable becomes "none".',
    ),
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers do the work.")
]
Device = Annotated[str, Option(help="cpu, or cuda (cuda:1, ...) with the extra torch.")]
VocabularySources = Annotated[
    list[str] | None, Option("--source", metavar="INPUT", help="Clips to fit a vocabulary on.")
]
EncoderOfModel = Annotated[Path | None, Option("--model", help="Use this model's encoder.")]
LibraryFolder = Annotated[Path, Argument(metavar="LIBRARY", help="A folder that `index` made.")]
