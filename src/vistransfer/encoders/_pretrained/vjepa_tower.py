"""The architecture of V-JEPA 2 with its attentive pooler, for any number and size of frames."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from vistransfer._storage import read_arrays
from vistransfer._typing import Array
from vistransfer.encoders._pretrained.graph import (
    Affine,
    Attention,
    Checkpoint,
    FeedForward,
    Graph,
    on_bytes,
)
from vistransfer.encoders._pretrained.towers import clip_attention, clip_feed_forward

# Written by benchmarks/vjepa_statistics.py. They decide version 1's int8 vectors, so they stay.
STATISTICS = Path(__file__).with_name("vjepa_statistics.npz")

_HEAD_WIDTH = 64
_MAX_POSITIONS = 64


def vjepa(
    weights: Checkpoint, precision: str, statistics: Mapping[str, Array] | None = None
) -> dict[str, Array]:
    """From an even number of frames to the output of ``VJEPA2ForVideoClassification.pooler``.

    `statistics` of each block's activations fit it for int8; None is the bundled ones.
    """
    statistics = read_arrays(STATISTICS) if statistics is None else statistics
    graph = Graph(precision=precision, epsilon=1e-6, activation="Gelu")
    patches = on_bytes(weights.affine("vjepa2.encoder.embeddings.patch_embeddings.proj"))
    heads = len(patches.bias) // _HEAD_WIDTH

    def block(x: str, name: str, attention: Attention, mlp: FeedForward, place: Callable) -> str:
        if precision == "int8":
            attention, mlp = _for_int8(attention, mlp, statistics, name)
        x = graph.attend(x, attention, heads, place=place)
        return graph.feed_forward(x, mlp)

    tubelets = _tubelets(graph, graph.input("pixels", "uint8", ["frames", "height", "width", 3]))
    x = graph.op("Reshape", tubelets, [1, -1, patches.weight.shape[1]])
    x = graph.linear(graph.op("Cast", x, to=1), patches, exact=True)
    rotate = _rotation(graph, tubelets, heads)
    for i in range(weights.count("vjepa2.encoder.layer")):
        name = f"vjepa2.encoder.layer.{i}"
        x = block(x, name, *_encoder_block(weights, name), rotate)
    x = graph.layer_norm(x, weights.affine("vjepa2.encoder.layernorm"))
    for i in range(weights.count("pooler.self_attention_layers")):
        name = f"pooler.self_attention_layers.{i}"
        layers = clip_attention(weights, name), clip_feed_forward(weights, name)
        x = block(x, name, *layers, lambda tokens: tokens)
    return graph.serialise(_pool(graph, x, weights, heads))


def _tubelets(graph: Graph, pixels: str) -> str:
    """Bytes of shape (rows, columns, steps, 1536): 16 by 16 pixels of two frames in each."""
    x = graph.op("Transpose", graph.op("Reshape", pixels, [0, 0, -1, 48]), perm=[0, 2, 1, 3])
    x = graph.op("Transpose", graph.op("Reshape", x, [0, 0, -1, 16 * 48]), perm=[2, 1, 0, 3])
    return graph.op("Reshape", x, [0, 0, -1, 2 * 16 * 48])


def _encoder_block(weights: Checkpoint, name: str) -> tuple[Attention, FeedForward]:
    query, key, value, output = (
        weights.affine(f"{name}.attention.{part}") for part in ("query", "key", "value", "proj")
    )
    # The rotation swaps each even output with the odd one after it. With a head's even outputs
    # first, that is one swap of halves, and the products of queries with keys are unchanged.
    order = np.arange(len(key.bias)).reshape(-1, _HEAD_WIDTH // 2, 2).swapaxes(1, 2).ravel()
    query, key = (Affine(layer.weight[order], layer.bias[order]) for layer in (query, key))
    mlp = (weights.affine(f"{name}.{part}") for part in ("norm2", "mlp.fc1", "mlp.fc2"))
    return Attention(weights.affine(f"{name}.norm1"), query, key, value, output), FeedForward(*mlp)


def _rotation(graph: Graph, tubelets: str, heads: int) -> Callable[[str], str]:
    """Rotary positions: a third of each head turns with time, one with the row, one the column.

    As in the published network, the frequencies are tiled, so the two values of a pair turn by
    different angles. ONNX's own rotary operator cannot express that.
    """
    third = 2 * (_HEAD_WIDTH // 6)
    frequencies = np.tile(10_000.0 ** -(np.arange(third // 2) / (third // 2)), 2)
    angles = []
    for axis, first in enumerate([third, 2 * third, 0]):  # rows, columns, steps
        table = np.zeros((_MAX_POSITIONS, _HEAD_WIDTH))
        table[:, first : first + third] = np.outer(np.arange(_MAX_POSITIONS), frequencies)
        shape = [_MAX_POSITIONS if other == axis else 1 for other in range(3)]
        count = graph.op("Shape", tubelets, start=axis, end=axis + 1)
        halves = table.reshape(*shape, -1, 2).swapaxes(-1, -2)
        angles.append(graph.op("Slice", halves, [0], count, [axis]))
    angle = graph.op("Reshape", graph.op("Sum", *angles), [-1, 1, 2, _HEAD_WIDTH // 2])
    cosine, sine = graph.op("Cos", angle), graph.op("Mul", graph.op("Sin", angle), [[-1.0], [1.0]])

    def rotate(x: str) -> str:
        x = graph.op("Reshape", x, [-1, heads, 2, _HEAD_WIDTH // 2])
        swapped = graph.op("Gather", x, [1, 0], axis=2)
        x = graph.op("Add", graph.op("Mul", x, cosine), graph.op("Mul", swapped, sine))
        return graph.op("Reshape", x, [1, -1, heads * _HEAD_WIDTH])

    return rotate


def _pool(graph: Graph, x: str, weights: Checkpoint, heads: int) -> str:
    """One learned query attends to the tokens.

    With a single query, the keys' weights fold into it, and the values' weights are applied after
    the tokens are mixed. That is cheap enough to do without rounding.
    """
    name = "pooler.cross_attention_layer"
    token = weights["pooler.query_tokens"].ravel()
    query, key, value = (weights.affine(f"{name}.cross_attn.{part}_proj") for part in "qkv")
    asked = (query.weight @ token + query.bias).reshape(heads, -1) / _HEAD_WIDTH**0.5
    by_head = (heads, _HEAD_WIDTH, -1)
    x = graph.layer_norm(x, weights.affine(f"{name}.layer_norm1"))
    scores = graph.op("MatMul", x, np.einsum("hd,hdw->wh", asked, key.weight.reshape(by_head)))
    shares = graph.op("Softmax", graph.op("Transpose", scores, perm=[2, 0, 1]))
    values = value.weight.reshape(by_head).swapaxes(1, 2)
    x = graph.op("MatMul", graph.op("MatMul", shares, x), values)
    x = graph.op("Add", graph.op("Reshape", x, [1, -1]), value.bias + token)
    norm, expand, contract = clip_feed_forward(weights, name)
    hidden = graph.op("Gelu", graph.linear(graph.layer_norm(x, norm), expand, exact=True))
    return graph.op("Add", x, graph.linear(hidden, contract, exact=True))


def _for_int8(
    attention: Attention, mlp: FeedForward, statistics: Mapping[str, Array], name: str
) -> tuple[Attention, FeedForward]:
    """Nearly the same block, with inputs that round well and without its idle neurons."""
    normed, idle = statistics[f"{name}.normed"].astype(np.float32), statistics[f"{name}.idle"]
    kept = np.setdiff1d(np.arange(len(mlp.expand.bias)), idle)
    resting = mlp.contract.weight[:, idle] @ statistics[f"{name}.resting"].astype(np.float32)
    expand = Affine(mlp.expand.weight[kept], mlp.expand.bias[kept])
    contract = Affine(mlp.contract.weight[:, kept], mlp.contract.bias + resting)
    return (
        Attention._make([*_balanced(attention[:4], *normed[0]), attention.output]),
        FeedForward._make([*_balanced([mlp.norm, expand], *normed[1]), contract]),
    )


def _balanced(layers: Sequence[Affine], mean: Array, reach: Array) -> list[Affine]:
    """A layer norm and the linear layers that read it, with the same outputs.

    A few channels are nearly constant and thirty times the rest, which one int8 scale would round
    away. So each channel loses its `mean`, and its `reach` about that is shared with the weights
    (Xiao et al., SmoothQuant, 2023).
    """
    norm, *readers = layers
    peak = np.max([np.abs(layer.weight).max(axis=0) for layer in readers], axis=0)
    scale = np.sqrt(np.maximum(reach, 1e-4) / np.maximum(peak, 1e-4))
    return [
        Affine(norm.weight / scale, (norm.bias - mean) / scale),
        *(Affine(layer.weight * scale, layer.bias + layer.weight @ mean) for layer in readers),
    ]
