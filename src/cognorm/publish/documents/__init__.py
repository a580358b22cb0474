"""One model of a document and its tables, and a renderer for each place where it is read."""
