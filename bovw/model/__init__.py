"""The pipeline, its settings, the presets and the model file."""
