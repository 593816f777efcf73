"""The architectures of X-CLIP's video tower and of DINOv2."""

import numpy as np

from vistransfer._typing import Array
from vistransfer.encoders._pretrained.graph import Attention, Checkpoint, FeedForward, Graph

_LAYERS, _SCENE_LAYER = 12, 8


def xclip_video_and_layers(weights: Checkpoint, precision: str) -> dict[str, Array]:
    """`xclip_video`, and then the tokens that a middle layer and the last but one give out."""
    return xclip_video(weights, precision, layers=(_SCENE_LAYER, _LAYERS - 1))


def xclip_video(
    weights: Checkpoint, precision: str, layers: tuple[int, ...] = ()
) -> dict[str, Array]:
    """From 8 frames, or one standing for 8 alike, to what ``get_video_features`` returns."""
    graph = Graph(precision=precision, epsilon=1e-5, activation="QuickGelu")
    positions = weights["vision_model.embeddings.position_embedding.weight"]
    x = graph.embed_patches(
        graph.input("pixels", "uint8", ["frames", 224, 224, 3]),
        weights.affine("vision_model.embeddings.patch_embedding"),
        weights["vision_model.embeddings.class_embedding"],
        positions,
    )
    x = graph.layer_norm(x, weights.affine("vision_model.pre_layernorm"))
    tokens = []
    for i in range(_LAYERS):
        layer = f"vision_model.encoder.layers.{i}"
        # Each frame's class token sends a message; the messages attend to one another.
        message = graph.linear(graph.first_tokens(x, 1), weights.affine(f"{layer}.message_fc"))
        message = graph.attend(
            graph.op("Transpose", message, perm=[1, 0, 2]),
            clip_attention(weights, layer, "message_ln", "message_attn"),
            heads=12,
        )
        x = graph.op("Concat", x, graph.op("Transpose", message, perm=[1, 0, 2]), axis=1)
        # Of the last layer's output, only the class token is ever read.
        n_queries = len(positions) if i < _LAYERS - 1 else 1
        x = graph.attend(x, clip_attention(weights, layer), heads=12, n_queries=n_queries)
        x = graph.feed_forward(x, clip_feed_forward(weights, layer))
        tokens += [x] * (i + 1 in layers)
    x = graph.layer_norm(x, weights.affine("vision_model.post_layernorm"))
    x = graph.linear(x, weights.affine("visual_projection"), exact=True)

    frames = graph.op("Transpose", x, perm=[1, 0, 2])
    x = graph.op("Add", frames, weights["mit.position_embedding"])
    x = graph.attend(x, clip_attention(weights, "mit.encoder.layers.0"), heads=8)
    x = graph.feed_forward(x, clip_feed_forward(weights, "mit.encoder.layers.0"))
    vector = graph.op("ReduceMean", graph.op("Add", x, frames), axes=[1], keepdims=0)
    return graph.serialise(vector, *tokens)


def clip_attention(
    weights: Checkpoint, layer: str, norm: str = "layer_norm1", module: str = "self_attn"
) -> Attention:
    names = [norm, *(f"{module}.{part}_proj" for part in ("q", "k", "v", "out"))]
    return Attention(*(weights.affine(f"{layer}.{name}") for name in names))


def clip_feed_forward(weights: Checkpoint, layer: str) -> FeedForward:
    names = ("layer_norm2", "mlp.fc1", "mlp.fc2")
    return FeedForward(*(weights.affine(f"{layer}.{name}") for name in names))


def dinov2(weights: Checkpoint, precision: str) -> dict[str, Array]:
    """From frames to their class tokens, ``pooler_output`` in transformers."""
    graph = Graph(precision=precision, epsilon=1e-6, activation="Gelu")
    x = graph.embed_patches(
        graph.input("pixels", "uint8", ["frames", 224, 224, 3]),
        weights.affine("embeddings.patch_embeddings.projection"),
        weights["embeddings.cls_token"],
        _resize_positions(weights["embeddings.position_embeddings"][0], 16),
    )
    for i in range(_LAYERS):
        layer = f"encoder.layer.{i}"
        attention = Attention(
            weights.affine(f"{layer}.norm1"),
            weights.affine(f"{layer}.attention.attention.query"),
            weights.affine(f"{layer}.attention.attention.key"),
            weights.affine(f"{layer}.attention.attention.value"),
            weights.affine(f"{layer}.attention.output.dense").scaled(
                weights[f"{layer}.layer_scale1.lambda1"]
            ),
        )
        feed_forward = FeedForward(
            weights.affine(f"{layer}.norm2"),
            weights.affine(f"{layer}.mlp.fc1"),
            weights.affine(f"{layer}.mlp.fc2").scaled(weights[f"{layer}.layer_scale2.lambda1"]),
        )
        x = graph.attend(x, attention, heads=6, n_queries=None if i < _LAYERS - 1 else 1)
        x = graph.feed_forward(x, feed_forward)
    x = graph.layer_norm(x, weights.affine("layernorm"))
    return graph.serialise(graph.op("Flatten", x))


def _resize_positions(positions: Array, side: int) -> Array:
    import cv2  # its bicubic kernel is PyTorch's; Pillow's is not

    old_side = round((len(positions) - 1) ** 0.5)
    planes = positions[1:].T.reshape(-1, old_side, old_side)
    resized = [cv2.resize(plane, (side, side), interpolation=cv2.INTER_CUBIC) for plane in planes]
    return np.vstack([positions[:1], np.reshape(resized, (len(planes), -1)).T])
