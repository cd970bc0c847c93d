"""The body of an animal, without its legs, antennae, tail filaments and wings.

1. The silhouette is redrawn at a standard size, without its clear wings (sketch.py).
2. scikit-image thins it to a skeleton, and the body is the longest path between thick parts (skeleton.py).
3. That path is smoothed and carried on to the body's two tips (midline.py).
4. The widths across the midline give the area, and the volume of a body that is round in section (measures.py).
"""

from pybiomass.measuring.body.measures import Body, body

__all__ = ["Body", "body"]
