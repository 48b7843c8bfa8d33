"""Extracting implied statements with a sequence-to-sequence model, and training one.

Importing `pairs`, `recipe`, `card`, `bases`, `flags` or `scores` does not import torch.
"""
