"""Pretrained networks as the feature stage. PyTorch and transformers are imported only when one runs."""
