"""A plotnine figure as the calls to ggplot2 that draw it, in plain lists. Start at `figure.py`.

The R package's ggplot.R makes the calls. Whatever has no translation here raises `Untranslated`.
"""
