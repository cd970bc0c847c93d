"""Running networks on images with ONNX Runtime, and fitting to their features. Nothing here imports PyTorch.

From a frames table to a network's outputs:

- `views` chooses which frames of each specimen are shown, and averages the answers.
- `framing` cuts each image to the network's input.
- `network` runs a network on image files, in a session from `runtime`.
- `pretrained` and `cards` supply the network: one of the shipped encoders, or a user's own ONNX file.

On those outputs, `ridge` fits a linear head, `scores` calibrates a classifier's confidence, `novelty` finds specimens
that are unlike the training ones, and `attention` shows where in the image a head looks.
"""
