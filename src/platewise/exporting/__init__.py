"""The default engine as one ONNX file, and the web app that runs it."""
