"""All that needs PyTorch: training a network end to end, and exporting it to ONNX.

Other folders describe a run with `recipe` and start it with `jobs`, neither of which loads PyTorch until then. A run
decodes its images once (`examples`), builds a network (`networks` or `pasture`), trains it (`loop`, with `augment`,
`losses` and `checkpoint`), and exports it (`export`). From there on it is run by `pybiomass.deep`, without PyTorch.
"""
