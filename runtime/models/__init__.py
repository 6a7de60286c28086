"""Models of p(y|x). An encoder describes a text's words, and a head turns that into a target."""

from genc.runtime.devices import best_device
from genc.runtime.models.building import build_model
from genc.runtime.models.model import Batch, Model
from genc.runtime.models.storage import load_model, save_model

__all__ = ["Batch", "Model", "best_device", "build_model", "load_model", "save_model"]
