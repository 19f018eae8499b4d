"""Scene recognition by bag of visual words."""

__version__ = "0.1.0"
