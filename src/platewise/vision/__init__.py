"""From pixels to plates: the networks, the engine and `Recognizer`."""
