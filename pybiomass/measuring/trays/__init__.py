"""Photographs and scans of many animals, each of which becomes a specimen.

| step | file |
|---|---|
| read the user's `region` | regions.py |
| find the floor of the tray, dish or wells, on a reduced image | floors.py, wells.py |
| outline each thing that lies on it, in full size | things.py, shadows.py |
| tell the animals from rims, labels, writing, cards and grit | clutter.py, writing.py |
| separate or flag those that touch | touching.py |
| take those steps for one photograph, and number its animals | finding.py, numbering.py |
| measure them, and make the frames table | table.py |
| keep each outline as text, and draw or cut out the animals from that | outlines.py, overlays.py, cutouts.py |
| warn of a tray that was measured as one animal | noticing.py |

Masks are uint8 arrays of 0 and 1. scikit-image labels and measures them, and OpenCV does the pixel arithmetic.
"""
