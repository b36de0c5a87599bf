"""A trained model: it predicts, decides what is unsure, explains and scores."""

from keysift.model.model import Model

__all__ = ["Model"]
