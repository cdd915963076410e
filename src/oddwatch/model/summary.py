"""What a view's dictionary holds, for people to look at."""

import numpy as np

from oddwatch.events.results import Learned, Patch
from oddwatch.model.baseline import Baseline
from oddwatch.model.cues.behaviour import USUAL
from oddwatch.model.descriptor import plain_values

ROWS, COLUMNS = 12, 16
_SHOWN_ATOMS, _PATCHES_PER_ATOM = 20, 3
_PIECE = 0.6  # seconds that one use of an atom stands for


def summarise(baseline: Baseline) -> Learned:
    dictionary = baseline.behaviour.dictionary
    atoms = [plain_values(atom) for atom in dictionary.atoms.T]
    x, y = (np.array([atom[name] for atom in atoms]) for name in ("x", "y"))
    rows = np.clip(y * ROWS, 0, ROWS - 1).astype(int)
    cells = rows * COLUMNS + np.clip(x / baseline.aspect * COLUMNS, 0, COLUMNS - 1).astype(int)
    uses = np.bincount(cells, dictionary.uses, ROWS * COLUMNS)
    velocity = (
        np.stack(
            [
                np.bincount(cells, dictionary.uses * [a[axis] * a["speed"] for a in atoms], ROWS * COLUMNS)
                for axis in ("heading_x", "heading_y")
            ],
            axis=1,
        )
        / np.maximum(uses, 1)[:, None]
    )

    visits = np.bincount(dictionary.members, minlength=len(atoms))
    calm = dictionary.visits["oddness"] < USUAL
    common = np.argsort(-visits, kind="stable").tolist()
    usual: list[Patch | None] = [None] * (ROWS * COLUMNS)
    for atom in common:
        if visits[atom] > 1 and not usual[cells[atom]]:
            usual[cells[atom]] = next(iter(dictionary.examples_of(atom, calm)), None)
    activity = np.minimum(uses * _PIECE / max(baseline.experience.seconds, 1), 1)
    return Learned(
        activity=activity.round(4).reshape(ROWS, COLUMNS).tolist(),
        velocity=[
            [(vx, vy) for vx, vy in row] for row in velocity.round(4).reshape(ROWS, COLUMNS, 2).tolist()
        ],
        usual=[usual[row * COLUMNS : (row + 1) * COLUMNS] for row in range(ROWS)],
        atom_use=[round(float(visits[atom] / visits.sum()), 5) for atom in common[:_SHOWN_ATOMS]],
        atom_patches=[
            dictionary.examples_of(atom, calm, _PATCHES_PER_ATOM) for atom in common[:_SHOWN_ATOMS]
        ],
    )
