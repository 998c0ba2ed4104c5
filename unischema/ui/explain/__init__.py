"""One fact on a page: its names, its sentences, and why it gets its score."""

from unischema.ui.explain.panel import show_explanation
from unischema.ui.explain.text import show_fact, show_sentences

__all__ = ["show_explanation", "show_fact", "show_sentences"]
