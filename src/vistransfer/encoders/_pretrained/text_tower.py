"""The architecture of X-CLIP's text tower."""

from vistransfer._typing import Array
from vistransfer.encoders._pretrained.graph import Checkpoint, Graph
from vistransfer.encoders._pretrained.towers import clip_attention, clip_feed_forward

_LAYERS = 12


def xclip_text(weights: Checkpoint, precision: str) -> dict[str, Array]:
    """From token ids, all of one length and unpadded, to what ``get_text_features`` returns."""
    graph = Graph(precision=precision, epsilon=1e-5, activation="QuickGelu")
    tokens = graph.input("tokens", "int64", ["texts", "length"])
    positions = weights["text_model.embeddings.position_embedding.weight"]
    x = graph.op(
        "Add",
        graph.op("Gather", weights["text_model.embeddings.token_embedding.weight"], tokens),
        graph.op("Slice", positions, [0], graph.op("Shape", tokens, start=1), [0]),
    )
    for i in range(_LAYERS):
        layer = f"text_model.encoder.layers.{i}"
        x = graph.attend(x, clip_attention(weights, layer), heads=8, causal=True)
        if i == _LAYERS - 1:  # only the end mark, which has seen the whole text, is read
            x = graph.op("Flatten", graph.op("Gather", x, [-1], axis=1))
        x = graph.feed_forward(x, clip_feed_forward(weights, layer))
    x = graph.layer_norm(x, weights.affine("text_model.final_layer_norm"))
    return graph.serialise(graph.linear(x, weights.affine("text_projection"), exact=True))
