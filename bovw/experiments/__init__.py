"""Experiments on datasets. Each returns a plain result object."""
