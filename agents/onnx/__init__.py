"""Any network as an ONNX file: writing one, and playing it without torch."""
