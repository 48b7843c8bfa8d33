"""How well a round's raters do, and second opinions on its gold. See docs/quality.md."""
