"""Says what subjects are, from a few looks at each with a pretrained object detector."""

from oddwatch.objects.interface import FoundObject, ObjectDetector
from oddwatch.objects.live import CameraLabeller, LiveLabeller
from oddwatch.objects.recorded import SourceFile, label_subjects
from oddwatch.objects.weights import fetch_weights, load_detector

__all__ = [
    "CameraLabeller",
    "FoundObject",
    "LiveLabeller",
    "ObjectDetector",
    "SourceFile",
    "fetch_weights",
    "label_subjects",
    "load_detector",
]
