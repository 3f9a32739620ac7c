"""Jobs built on recognition: drawing, scoring, rendering and training."""
