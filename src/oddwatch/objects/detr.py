"""The built-in object detector, run by ONNX Runtime."""

from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from safetensors.numpy import load_file

from oddwatch.objects import detr_graph
from oddwatch.objects.interface import FoundObject

SIDE = 256

_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_LEAST_CONFIDENCE = 0.3
# Of COCO's classes, those that come and go. On small crops the others are mostly invented.
_CLASSES = {
    **dict(enumerate(["person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck"], 1)),
    **dict(enumerate(["bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra"], 16)),
    **{9: "boat", 25: "giraffe", 27: "backpack", 31: "handbag", 33: "suitcase"},
}


class Detr:
    """An `ObjectDetector` that scales each picture to `size`. Each call uses one core."""

    thread_safe = True

    def __init__(self, weights: Path, size: tuple[int, int] = (SIDE, SIDE)) -> None:
        self._size = size
        onnxruntime.disable_telemetry_events()
        graph, arrays = detr_graph.build(load_file(weights), size)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
        options.add_external_initializers(list(arrays), values)  # the session makes its own copy
        self._session = onnxruntime.InferenceSession(
            graph.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, picture: np.ndarray) -> list[FoundObject]:
        logits, boxes = self.outputs(picture)
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        boxes[:, :2] -= boxes[:, 2:] / 2
        boxes *= picture.shape[1::-1] * 2
        return [
            FoundObject(_CLASSES[kind], float(chances[query, kind]), tuple(boxes[query].tolist()))
            for query, kind in np.argwhere(chances >= _LEAST_CONFIDENCE).tolist()
            if kind in _CLASSES
        ]

    def outputs(self, picture: np.ndarray) -> list[np.ndarray]:
        """The graph's logits and boxes for a uint8 RGB picture."""
        how = cv2.INTER_AREA if len(picture) > self._size[1] else cv2.INTER_CUBIC
        pixels = cv2.resize(picture, self._size, interpolation=how).astype(np.float32) / 255
        return self._session.run(None, {"pixels": ((pixels - _MEAN) / _DEVIATION).transpose(2, 0, 1)[None]})
