"""DETR with a ResNet-50 (Carion et al., 2020) as an ONNX graph, built from its published weights.

The hub has the weights but no graph, and exporting one would need PyTorch.
"""

from collections.abc import Mapping

import numpy as np
from onnx import ModelProto, TensorProto, helper

STRIDE = 32
"""Pixels of the picture to one cell of the backbone's output."""

_BACKBONE = "model.backbone.conv_encoder.model"
_BLOCKS = (3, 4, 6, 3)
_WIDTH, _HEADS, _LAYERS = 256, 8, 6
_EPSILON = 1e-5
_OPSET, _IR_VERSION = 17, 8


def build(
    weights: Mapping[str, np.ndarray], size: tuple[int, int]
) -> tuple[ModelProto, dict[str, np.ndarray]]:
    """The graph for one picture, and the arrays that it names as external data.

    Its input is `pixels`, normalised, of shape (1, 3, height, width). Its outputs are `logits` (100, 92),
    whose last class is "no object", and `boxes` (100, 4): centre, width and height as shares of the picture.

    Args:
        weights: The arrays of `model.safetensors`, by name.
        size: Width and height, each a multiple of `STRIDE`.
    """
    graph = _Graph(weights)
    cells = graph.convolution(_backbone(graph, "pixels"), "model.input_projection")
    cells = graph.node("Transpose", graph.reshape(cells, _WIDTH, -1))
    places = graph.constant(_position_code(size[1] // STRIDE, size[0] // STRIDE))
    objects = _decoder(graph, _encoder(graph, cells, places), places)
    graph.node("Identity", graph.linear(objects, "class_labels_classifier"), output="logits")
    for layer in range(2):
        objects = graph.node("Relu", graph.linear(objects, f"bbox_predictor.layers.{layer}"))
    graph.node("Sigmoid", graph.linear(objects, "bbox_predictor.layers.2"), output="boxes")
    return graph.model(
        {"pixels": (1, 3, *size[::-1])}, {"logits": (100, 92), "boxes": (100, 4)}
    ), graph.arrays


def _backbone(graph: "_Graph", x: str) -> str:
    x = graph.node("Relu", graph.convolution(x, f"{_BACKBONE}.conv1", f"{_BACKBONE}.bn1", stride=2))
    x = graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate(_BLOCKS, start=1):
        for block in range(blocks):
            name, stride = f"{_BACKBONE}.layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
            y = graph.node("Relu", graph.convolution(x, f"{name}.conv1", f"{name}.bn1"))
            y = graph.node("Relu", graph.convolution(y, f"{name}.conv2", f"{name}.bn2", stride))
            y = graph.convolution(y, f"{name}.conv3", f"{name}.bn3")
            if block == 0:
                x = graph.convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            x = graph.node("Relu", graph.node("Add", y, x))
    return x


def _encoder(graph: "_Graph", x: str, places: str) -> str:
    for layer in range(_LAYERS):
        name, placed = f"model.encoder.layers.{layer}", graph.node("Add", x, places)
        x = _attention(graph, f"{name}.self_attn", x, placed, placed, x)
        x = _feed_forward(graph, name, x)
    return x


def _decoder(graph: "_Graph", cells: str, places: str) -> str:
    embeddings = graph.weights["model.query_position_embeddings.weight"]
    queries, x = graph.constant(embeddings), graph.constant(np.zeros_like(embeddings))
    placed_cells = graph.node("Add", cells, places)
    for layer in range(_LAYERS):
        name, placed = f"model.decoder.layers.{layer}", graph.node("Add", x, queries)
        x = _attention(graph, f"{name}.self_attn", x, placed, placed, x)
        x = _attention(graph, f"{name}.encoder_attn", x, graph.node("Add", x, queries), placed_cells, cells)
        x = _feed_forward(graph, name, x)
    return graph.layer_norm(x, "model.decoder.layernorm")


def _attention(graph: "_Graph", name: str, x: str, query: str, key: str, value: str) -> str:
    def by_head(source: str, projection: str, order: list[int]) -> str:
        split = graph.reshape(graph.linear(source, f"{name}.{projection}"), -1, _HEADS, _WIDTH // _HEADS)
        return graph.node("Transpose", split, perm=order)

    match = graph.node("MatMul", by_head(query, "q_proj", [1, 0, 2]), by_head(key, "k_proj", [1, 2, 0]))
    match = graph.node("Mul", match, graph.constant(np.array((_WIDTH // _HEADS) ** -0.5, np.float32)))
    mixed = graph.node("MatMul", graph.node("Softmax", match, axis=-1), by_head(value, "v_proj", [1, 0, 2]))
    mixed = graph.reshape(graph.node("Transpose", mixed, perm=[1, 0, 2]), -1, _WIDTH)
    return graph.layer_norm(
        graph.node("Add", x, graph.linear(mixed, f"{name}.out_proj")), f"{name}_layer_norm"
    )


def _feed_forward(graph: "_Graph", name: str, x: str) -> str:
    y = graph.linear(graph.node("Relu", graph.linear(x, f"{name}.fc1")), f"{name}.fc2")
    return graph.layer_norm(graph.node("Add", x, y), f"{name}.final_layer_norm")


def _position_code(rows: int, columns: int) -> np.ndarray:
    """For each cell of a grid, sines and cosines of its row and then of its column."""
    periods = 10_000 ** (np.arange(0, _WIDTH // 2, 2) / (_WIDTH // 2))

    def code(cells: int) -> np.ndarray:
        angles = (np.arange(1, cells + 1) / cells * 2 * np.pi)[:, None] / periods
        return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(cells, -1)

    down, across = np.repeat(code(rows), columns, axis=0), np.tile(code(columns), (rows, 1))
    return np.hstack([down, across]).astype(np.float32)


class _Graph:
    """Each method adds a layer and returns the name of its output."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = weights
        self.arrays: dict[str, np.ndarray] = {}
        self._nodes: list = []

    def node(self, operator: str, *inputs: str, output: str = "", **attributes: object) -> str:
        output = output or f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def constant(self, array: np.ndarray) -> str:
        name = f"array{len(self.arrays)}"
        self.arrays[name] = array
        return name

    def reshape(self, x: str, *shape: int) -> str:
        return self.node("Reshape", x, self.node("Constant", value_ints=shape))

    def convolution(self, x: str, name: str, batch_norm: str = "", stride: int = 1) -> str:
        """A batch norm is fixed after training, so it is folded into the kernel and the bias."""
        kernel = self.weights[f"{name}.weight"]
        if batch_norm:
            parts = ("weight", "bias", "running_mean", "running_var")
            gain, bias, mean, variance = (self.weights[f"{batch_norm}.{part}"] for part in parts)
            gain = gain / np.sqrt(variance + _EPSILON)
            kernel, bias = kernel * gain[:, None, None, None], bias - mean * gain
        else:
            bias = self.weights[f"{name}.bias"]
        pads = [kernel.shape[-1] // 2] * 4
        return self.node(
            "Conv", x, self.constant(kernel), self.constant(bias), strides=[stride] * 2, pads=pads
        )

    def linear(self, x: str, name: str) -> str:
        return self.node("Gemm", x, *self._weight_and_bias(name), transB=1)

    def layer_norm(self, x: str, name: str) -> str:
        return self.node("LayerNormalization", x, *self._weight_and_bias(name), epsilon=_EPSILON)

    def model(self, *inputs_and_outputs: dict[str, tuple[int, ...]]) -> ModelProto:
        inputs, outputs = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
            for shapes in inputs_and_outputs
        )
        # External, since serialising the arrays into the graph would copy them twice more.
        external = [
            TensorProto(
                name=name,
                dims=array.shape,
                data_type=TensorProto.FLOAT,
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": "location", "value": name}],
            )
            for name, array in self.arrays.items()
        ]
        graph = helper.make_graph(self._nodes, "detr", inputs, outputs, external)
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION
        )

    def _weight_and_bias(self, name: str) -> tuple[str, str]:
        return self.constant(self.weights[f"{name}.weight"]), self.constant(self.weights[f"{name}.bias"])
