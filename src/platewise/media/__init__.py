"""Images in and out: orientation, colour order and limits."""
