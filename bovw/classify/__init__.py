"""Vectors to class scores and probabilities."""
