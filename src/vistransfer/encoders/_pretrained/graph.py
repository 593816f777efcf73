"""Building a transformer as an ONNX graph, straight from its weights."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from vistransfer._typing import Array
from vistransfer.encoders._pretrained.views import IMAGENET

_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention", "QuickGelu"}
# Constants of this many values stay outside the graph, since protobuf copies them several times.
_LARGE = 2**14


class Affine(NamedTuple):
    """A linear layer, with weight (outputs, inputs), or a layer norm's scale and shift."""

    weight: Array
    bias: Array

    def scaled(self, factors: Array) -> "Affine":
        """The linear layer followed by a factor for each output."""
        return Affine(self.weight * factors[:, None], self.bias * factors)


class Attention(NamedTuple):
    norm: Affine
    query: Affine
    key: Affine
    value: Affine
    output: Affine


class FeedForward(NamedTuple):
    norm: Affine
    expand: Affine
    contract: Affine


class Checkpoint:
    """A safetensors file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with safe_open(path, "np") as file:
            self.names = set(file.keys())

    def __getitem__(self, name: str) -> Array:
        # Opened for each tensor, because all that is read from an open file stays in memory.
        with safe_open(self.path, "np") as file:
            return file.get_tensor(name)

    def count(self, layers: str) -> int:
        """How many numbered layers there are under this name."""
        inside = (name.removeprefix(layers) for name in self.names if name.startswith(layers + "."))
        return len({name.split(".")[1] for name in inside})

    def affine(self, name: str) -> Affine:
        weight, bias = self[f"{name}.weight"], f"{name}.bias"
        return Affine(weight, self[bias] if bias in self.names else np.zeros(len(weight), "f"))


class Graph:
    """A graph under construction. Methods take and return the names of values.

    Tokens have the shape (sequences, tokens, width).
    """

    def __init__(self, *, precision: str, epsilon: float, activation: str) -> None:
        self.precision, self.epsilon, self.activation = precision, epsilon, activation
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._weights: dict[str, Array] = {}

    def input(self, name: str, dtype: str, shape: Sequence[int | str]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. An input that is not a name is a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}_{len(self._nodes)}"
        domain = "com.microsoft" if kind in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def serialise(self, *outputs: str) -> dict[str, Array]:
        """The bytes of the model under "graph", and its large constants under their names."""
        results = [helper.make_empty_tensor_value_info(output) for output in outputs]
        graph = helper.make_graph(self._nodes, "tower", self._inputs, results, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return {"graph": np.frombuffer(model.SerializeToString(), np.uint8), **self._weights}

    def linear(self, x: str, layer: Affine, *, exact: bool = False) -> str:
        if exact or self.precision == "float32":
            return self.op("Add", self.op("MatMul", x, layer.weight.T), layer.bias)
        weight, scale = _quantise(layer.weight.T)
        zero = np.zeros(len(scale), np.int8)
        return self.op("DynamicQuantizeMatMul", x, weight, scale, zero, layer.bias)

    def layer_norm(self, x: str, norm: Affine) -> str:
        return self.op("LayerNormalization", x, *norm, epsilon=self.epsilon)

    def first_tokens(self, x: str, count: int) -> str:
        return self.op("Slice", x, [0], [count], [1])

    def embed_patches(self, pixels: str, patches: Affine, first: Array, positions: Array) -> str:
        """Tokens from RGB bytes of shape (frames, side, side, 3), with the class token first."""
        size = patches.weight.shape[-1]
        grid = round((len(positions) - 1) ** 0.5)
        x = self.op("Reshape", pixels, [-1, grid, size, grid, size * 3])
        x = self.op("Transpose", x, perm=[0, 1, 3, 2, 4])
        x = self.op("Cast", self.op("Reshape", x, [0, grid * grid, -1]), to=1)
        x = self.linear(x, on_bytes(patches), exact=True)
        x = self.op("Pad", x, [0, 1, 0, 0, 0, 0])
        return self.op("Add", x, np.vstack([positions[0] + first.ravel(), positions[1:]]))

    def attend(
        self,
        x: str,
        layer: Attention,
        heads: int,
        *,
        n_queries: int | None = None,
        causal: bool = False,
        place: Callable[[str], str] = lambda tokens: tokens,
    ) -> str:
        """``x + attention(norm(x))``.

        With `n_queries`, only that many first tokens come out. `place` marks the queries and keys
        with their positions.
        """
        normed = asking = self.layer_norm(x, layer.norm)
        if n_queries:
            x, asking = self.first_tokens(x, n_queries), self.first_tokens(normed, n_queries)
        mixed = self.op(
            "MultiHeadAttention",
            place(self.linear(asking, layer.query)),
            place(self.linear(normed, layer.key)),
            self.linear(normed, layer.value),
            num_heads=heads,
            unidirectional=int(causal),
        )
        return self.op("Add", x, self.linear(mixed, layer.output))

    def feed_forward(self, x: str, layer: FeedForward) -> str:
        """``x + mlp(norm(x))``."""
        hidden = self.op(self.activation, self.linear(self.layer_norm(x, layer.norm), layer.expand))
        if self.precision == "float32":
            return self.op("Add", x, self.linear(hidden, layer.contract))
        # A few tokens have huge activations here, and one int8 scale for all would round the rest
        # away. So each token is scaled by its own peak; GELU never falls below -0.2.
        peak = self.op("Add", self.op("ReduceMax", hidden, axes=[-1]), 0.4)
        weight, bias = layer.contract
        update = self.linear(self.op("Div", hidden, peak), Affine(weight, np.zeros_like(bias)))
        return self.op("Add", x, self.op("Add", self.op("Mul", update, peak), bias))

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        name = f"constant_{len(self._constants)}"
        if array.size < _LARGE:
            tensor = numpy_helper.from_array(np.ascontiguousarray(array), name)
        else:
            self._weights[name] = np.ascontiguousarray(array)
            tensor = TensorProto(
                name=name,
                dims=array.shape,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": "location", "value": name}],
            )
        self._constants.append(tensor)
        return name


def on_bytes(patches: Affine) -> Affine:
    """A convolution of standardised RGB planes as a linear layer on a patch's bytes, RGB last."""
    mean, spread = np.array(IMAGENET)
    weight = np.moveaxis(patches.weight, 1, -1) / spread
    bias = patches.bias - (weight * mean).sum(axis=tuple(range(1, weight.ndim)))
    return Affine(weight.reshape(len(bias), -1), bias)


def _quantise(weight: Array) -> tuple[Array, Array]:
    """int8 weights of shape (inputs, outputs), and each output's scale.

    x86 without VNNI adds each two neighbouring products in 16 bits. Keeping those weights' sum
    within 128 rules out overflow, and costs less precision than giving up a whole bit.
    """
    peaks = [np.abs(values).max(axis=0) for values in (weight, weight[::2] + weight[1::2])]
    scale = np.maximum(np.maximum(*peaks), 1e-12) / 127
    return np.rint(weight / scale).astype(np.int8), scale
