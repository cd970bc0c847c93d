"""The mass models that look at images: a frozen encoder, a trained network, and the user's own ONNX network."""
