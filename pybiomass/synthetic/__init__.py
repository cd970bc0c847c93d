"""The cuvette simulator."""
