"""The two published methods, as engines."""
