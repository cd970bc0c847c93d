"""The dry matter of a pasture quadrat, by component, from one photograph."""
