"""Norms from a paper's figures: the typed file, and the norms that come with cognorm."""
