"""plotnine figures, drawn from tables."""
