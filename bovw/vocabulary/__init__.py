"""Descriptors to a vocabulary of visual words."""
