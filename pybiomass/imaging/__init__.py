"""Segmentation, shape, sinking speed and quality flags."""
