"""Images with known truth.

`simulate` (export.py) writes an export as the device would. It takes animals from bodies.py, and drops.py sinks each
past the cameras of cuvette.py, drawn by sprites.py and perhaps with one of faults.py. tables.py writes the tables.

`render` (rendering.py) turns 3D models into frames. meshes.py reads them, and studio.py ray-traces their views.
"""
