"""Recipes and export."""
