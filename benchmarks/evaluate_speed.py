"""`oddwatch evaluate` on a million frames, beside reading the scores and asking scikit-learn for the AUC.

python benchmarks/evaluate_speed.py
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from support.processes import ODDWATCH, measure

from oddwatch.events.results import Scale
from oddwatch.runs import RunSource
from oddwatch.runs.export import write_exports
from oddwatch.store.folders import open_run_store
from oddwatch.store.history import AS_IT_CAME, SCORE_ROW

FRAMES, FPS, LABEL_EVERY, LABEL_FRAMES = 1_000_000, 25, 500, 50

_AUC_ALONE = f"""
import csv, sys
from sklearn.metrics import roc_auc_score
rows = list(csv.reader(open(sys.argv[1])))[1:]
roc_auc_score([int(row[1]) % {LABEL_EVERY} < {LABEL_FRAMES} for row in rows], [float(row[3]) for row in rows])
"""


def write_run(folder, files):
    """Random scores and regular labels, shared among so many files."""
    frames, random = FRAMES // files, np.random.default_rng(0)
    names = [f"camera/{n:04}.mp4" for n in range(files)]
    with open_run_store(folder, create=True) as store, (folder / "labels.csv").open("w") as labels:
        labels.write("clip,first_frame,last_frame\n")
        with store.transaction():
            store.put("finished", True)
            for name in names:
                source = RunSource(name, name, frames / FPS, frames, fps=FPS)
                store.sources.save(source)
                rows = np.array([(n, n / FPS, s) for n, s in enumerate(random.random(frames))], SCORE_ROW)
                store.history.add_block(source, rows, [], Scale(5, 0.5), AS_IT_CAME)
                labels.writelines(
                    f"{name},{n},{n + LABEL_FRAMES - 1}\n" for n in range(0, frames, LABEL_EVERY)
                )
        write_exports(store)


def main():
    print("| Files | Seconds | Peak MB | The AUC alone, seconds | Ratio |\n|---|---|---|---|---|")
    for files in (1, 2000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_run(folder, files)
            ours = measure(ODDWATCH, "evaluate", folder, folder / "labels.csv")
            peer = measure(sys.executable, "-c", _AUC_ALONE, folder / "scores.csv").seconds
        ratio = peer / ours.seconds
        print(f"| {files} | {ours.seconds:.2f} | {ours.peak_megabytes:.0f} | {peer:.2f} | {ratio:.1f}x |")


if __name__ == "__main__":
    main()
