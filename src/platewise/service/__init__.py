"""The local service: cameras, history, known plates, outputs and HTTP."""
