"""The one fitted form that every method ends in, its scorer, and the norm file."""
