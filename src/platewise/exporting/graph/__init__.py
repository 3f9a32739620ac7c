"""The stages of `vision/`, written as ONNX nodes. Each module follows its namesake there, and takes its constants."""
