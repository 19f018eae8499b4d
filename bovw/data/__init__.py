"""Datasets, manifests and image decoding."""
