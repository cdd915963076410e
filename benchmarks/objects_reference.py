"""Checks the object detector's ONNX graph against DETR as Transformers implements it in PyTorch.

    python benchmarks/objects_reference.py [PICTURE...]

Run it in an environment of its own, after `pip install '.[objects]' torch transformers`. Both get the same
pixels: drawn shapes, noise, and any pictures named. Exits with 1 if they differ by more than rounding.
"""

import re
import sys

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from oddwatch.objects import fetch_weights, load_detector
from oddwatch.objects.detr import SIDE

MOST_LOGIT_ERROR, MOST_BOX_ERROR = 0.01, 0.001
MEAN, DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])

# The weights name the backbone's layers as timm does. Transformers' own ResNet spares timm and torchvision.
RENAMED = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    r"layer(\d)\.": lambda match: f"encoder.stages.{int(match[1]) - 1}.layers.",
    r"conv(\d)\.": lambda match: f"layer.{int(match[1]) - 1}.convolution.",
    r"bn(\d)\.": lambda match: f"layer.{int(match[1]) - 1}.normalization.",
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
}


def reference_model() -> DetrForObjectDetection:
    state = load_file(fetch_weights())
    for pattern, name in RENAMED.items():
        state = {re.sub(pattern, name, key): value for key, value in state.items()}
    config = DetrConfig(backbone_config=ResNetConfig(out_features=["stage4"]), num_labels=91)
    model, loaded = DetrForObjectDetection.from_pretrained(
        None, config=config, state_dict=state, output_loading_info=True
    )
    if loaded["missing_keys"]:
        raise RuntimeError(f"the reference found no weights for {loaded['missing_keys']}")
    return model.eval()


def pictures(paths: list[str]) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    shapes = np.full((SIDE, SIDE, 3), 140, np.uint8)
    for x, y, w, h, *colour in random.integers(10, 200, (8, 7)).tolist():
        cv2.ellipse(shapes, (x, y), (w // 4, h // 4), 0, 0, 360, colour, -1)
    named = {path: cv2.resize(cv2.imread(path, cv2.IMREAD_COLOR_RGB), (SIDE, SIDE)) for path in paths}
    return {"shapes": shapes, "noise": random.integers(0, 256, shapes.shape, np.uint8), **named}


def main() -> int:
    reference = reference_model()
    ours, agree = load_detector(), True
    print("| Picture | Largest difference in a logit | In a box, as a share of the side |\n|---|---|---|")
    for name, picture in pictures(sys.argv[1:]).items():
        with torch.no_grad():
            expected = reference(((torch.tensor(picture) / 255 - MEAN) / DEVIATION).permute(2, 0, 1)[None])
        logits, boxes = ours.outputs(picture)
        logit_error = np.abs(logits - expected.logits[0].numpy()).max()
        box_error = np.abs(boxes - expected.pred_boxes[0].numpy()).max()
        agree &= bool(logit_error < MOST_LOGIT_ERROR and box_error < MOST_BOX_ERROR)
        print(f"| {name} | {logit_error:.1e} | {box_error:.1e} |")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
