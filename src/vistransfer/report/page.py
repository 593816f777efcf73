"""One self-contained HTML page: no scripts, and nothing fetched."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure
from PIL import Image

from vistransfer import __version__
from vistransfer._storage import write_text
from vistransfer._typing import Array, StrPath
from vistransfer.report.style import png_bytes


@dataclass
class Page:
    """Blocks in the order they are added. All text is escaped."""

    title: str
    blocks: list[dict[str, Any]] = field(default_factory=list)

    def heading(self, text: str) -> None:
        self.blocks.append({"kind": "heading", "text": text})

    def paragraph(self, text: str) -> None:
        self.blocks.append({"kind": "paragraph", "text": text})

    def headline(self, figures: Mapping[str, str]) -> None:
        """A row of large numbers, each over its caption."""
        self.blocks.append({"kind": "headline", "figures": figures})

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[Any]], *, highlight: int | None = None
    ) -> None:
        self.blocks.append(
            {"kind": "table", "header": header, "rows": list(rows), "mark": highlight}
        )

    def figures(self, figures: Mapping[str, Figure]) -> None:
        """Plots side by side, each over its caption."""
        images = {caption: _data_url(png_bytes(plot), "png") for caption, plot in figures.items()}
        self.blocks.append({"kind": "figures", "images": images})

    def film_strips(self, caption: str, strips: Iterable[tuple[str, Array | None]]) -> None:
        """A card of named RGB pictures, such as the frames of a pair's two clips."""
        shown = [(name, None if pixels is None else _jpeg_url(pixels)) for name, pixels in strips]
        self.blocks.append({"kind": "strips", "caption": caption, "strips": shown})

    def lanes(
        self, colours: Mapping[str, str], recordings: Sequence[Mapping[str, Any]], width: int
    ) -> None:
        """Recordings as `report.lanes` describes them, under a key to their classes' colours."""
        block = {"kind": "lanes", "colours": colours, "recordings": recordings, "width": width}
        self.blocks.append(block)

    def write(self, path: StrPath) -> None:
        templates = Environment(loader=PackageLoader("vistransfer.report"), autoescape=True)
        write_text(path, templates.get_template("page.html").render(page=self, version=__version__))


def _jpeg_url(pixels: Array) -> str:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=80)
    return _data_url(buffer.getvalue(), "jpeg")


def _data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
