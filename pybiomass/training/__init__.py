"""All that needs PyTorch: networks, losses, the training loop and ONNX export."""
