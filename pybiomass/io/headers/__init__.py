"""What the words of a header mean: a unit (units.py), a mass (masses.py), a count or an exclusion (marks.py)."""
