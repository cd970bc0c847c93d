"""Formulas, regressions, intervals and scores. Nothing here knows of images."""
