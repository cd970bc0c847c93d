"""Models made of published equations: those that ship with the package, or a user's own table.

`making.py` has `from_equations`. An animal's name is placed in the tree of `taxonomy.py` by `animals.py`; `shipped.py`
or `own.py` chooses its equations; and `pooling.py` makes one forecast of them.
"""

from pybiomass.mass.equations.making import from_equations

__all__ = ["from_equations"]
