"""Frames in, one `Pass` for each vehicle out."""
