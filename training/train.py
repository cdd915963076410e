"""Trains the subject network: labels footage, composes examples, learns and exports.

Stopped at any time, it goes on from its last checkpoint when it is run again with the same arguments.
"""

import argparse
import time
from collections import deque
from pathlib import Path

import cv2
import numpy as np
import torch
from composing import Composer, planes_of
from loss import losses, targets_of
from mining import mark_mistakes
from network import SubjectNetwork, export

from oddwatch.atomic import replacing

_BATCHES = [(24, (128, 128)), (20, (128, 128)), (9, (224, 224))]  # examples and their size, in turn
_WEIGHTS = torch.tensor([1.0, 1.2, 0.4])  # of heat, box and labels
_WARM_UP = 200  # steps
_DECAY = 0.45  # share of the steps, at the end, over which the rate falls to zero
_AVERAGING = 0.998
_SAVE_EVERY, _MINE_EVERY = 500, 4000  # steps
_HALVED = torch.cpu._is_avx512_bf16_supported()  # 16-bit sums are quicker only where the processor has them


def batch(composer: Composer, count: int, size: tuple[int, int]) -> tuple[torch.Tensor, list[torch.Tensor]]:
    planes, targets = [], []
    for _ in range(count):
        # Pictures are seldom a multiple of 32, so the network must know the padding at their edge.
        short = composer.random.choice([0, 8, 16, 24], 2, p=[0.82, 0.08, 0.06, 0.04])
        example = composer.example((size[0] - int(short[0]), size[1] - int(short[1])))
        planes.append(planes_of(example, size))
        targets.append(targets_of(example, size))
    inputs = torch.from_numpy(np.stack(planes))
    inputs = inputs.to(torch.bfloat16 if _HALVED else torch.float32, memory_format=torch.channels_last)
    return inputs, [torch.from_numpy(np.stack(maps)) for maps in zip(*targets, strict=True)]


def train(shared: Path, work: Path, out: Path, steps: int, rate: float) -> None:
    composer, checkpoint = Composer(shared, work), work / "checkpoint.pt"
    torch.manual_seed(0)
    network = SubjectNetwork().to(memory_format=torch.channels_last)
    average = torch.optim.swa_utils.AveragedModel(
        network, multi_avg_fn=torch.optim.swa_utils.get_ema_multi_avg_fn(_AVERAGING), use_buffers=True
    )
    optimiser = torch.optim.AdamW(network.parameters(), rate, (0.9, 0.98), weight_decay=0.03, fused=True)
    parts, done = {"network": network, "average": average, "optimiser": optimiser}, 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        mark_mistakes(composer.frames, work / "latest.onnx")

    recent: deque = deque(maxlen=200)  # composing costs as much as learning, so each batch is used twice
    total, began = torch.zeros(3), time.monotonic()
    for step in range(done + 1, steps + 1):
        composer.random = np.random.default_rng(step)
        if step % 2 and len(recent) == recent.maxlen:
            inputs, targets = recent[0]
        else:
            inputs, targets = batch(composer, *_BATCHES[step % len(_BATCHES)])
            recent.append((inputs, targets))
        optimiser.param_groups[0]["lr"] = rate * min(step / _WARM_UP, 1, (steps - step) / (_DECAY * steps))
        with torch.autocast("cpu", enabled=_HALVED):
            outputs = network(inputs)
        loss = losses([output.float() for output in outputs], targets)
        optimiser.zero_grad()
        (loss @ _WEIGHTS).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10)
        optimiser.step()
        average.update_parameters(network)
        total += loss.detach()
        if step % _SAVE_EVERY == 0 or step == steps:
            with replacing(checkpoint) as file:
                torch.save({"step": step} | {name: part.state_dict() for name, part in parts.items()}, file)
            export(average.module, work / "latest.onnx")
            if step % _MINE_EVERY == 0:
                mark_mistakes(composer.frames, work / "latest.onnx")
            heat, box, labels = (total / _SAVE_EVERY).tolist()
            minutes = (time.monotonic() - began) / 60
            print(
                f"{step} of {steps}, {minutes:.0f} min: heat {heat:.3f}, box {box:.3f}, labels {labels:.3f}",
                flush=True,
            )
            total.zero_()
    export(average.module, out)


def main() -> None:
    root = Path(__file__).resolve().parent.parent
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "--data", type=Path, default=root.parent / "shared", help="holds footage/ and training/"
    )
    parser.add_argument(
        "--work", type=Path, default=root / ".tools/training", help="for labels and checkpoints"
    )
    parser.add_argument("--out", type=Path, default=root / "src/oddwatch/features/detect/subjects.onnx")
    parser.add_argument("--steps", type=int, default=68_000)
    parser.add_argument("--rate", type=float, default=0.004, help="the highest learning rate")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    cv2.setNumThreads(1)
    train(arguments.data, arguments.work, arguments.out, arguments.steps, arguments.rate)


if __name__ == "__main__":
    main()
