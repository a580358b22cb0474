"""Results as tables: lookup tables, score grids, comparisons of methods and sample plans."""
