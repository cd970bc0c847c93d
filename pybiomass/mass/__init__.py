"""The mass models: the default one, a formula, published equations, and a recalibrated one."""
