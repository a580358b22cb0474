"""Results as tables, for the terminal, the report and files of their own."""
