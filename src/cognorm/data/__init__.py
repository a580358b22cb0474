"""Reading and writing tables, and turning a table and a `Study` into clean arrays."""
