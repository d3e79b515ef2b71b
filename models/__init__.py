"""The shipped ONNX models, their manifest and their card."""
