"""How well a scan agrees with labels."""

from oddwatch.evaluation.comparison import Comparison, Metrics, evaluate
from oddwatch.evaluation.delays import Hit
from oddwatch.evaluation.several import compare

__all__ = ["Comparison", "Hit", "Metrics", "compare", "evaluate"]
