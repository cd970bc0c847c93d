"""From animals to samples: totals, densities and their intervals."""
