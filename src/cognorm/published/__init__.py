"""Norms from a paper's figures: the hand-written file, the built-in norms and ready studies."""

from cognorm.published.file import load_published

__all__ = ["load_published"]
