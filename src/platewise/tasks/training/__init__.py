"""Recipes and export. The only part of platewise that imports torch."""
