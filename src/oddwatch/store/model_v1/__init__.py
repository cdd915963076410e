"""Opens model format 1, which oddwatch 0.1.0 wrote for models and checkpoints."""

from oddwatch.store.model_v1.reading import read_tree
from oddwatch.store.model_v1.upgrading import upgrade

__all__ = ["read_tree", "upgrade"]
