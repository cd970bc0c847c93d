"""ONNX Runtime sessions, pretrained encoders, and heads on their features. Nothing here imports PyTorch."""
