"""The report: all that a reviewer needs to judge a set of norms, in one file."""
