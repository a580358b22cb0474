"""The study: which column is what, and what a cell of it may say."""
