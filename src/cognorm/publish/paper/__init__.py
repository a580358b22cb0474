"""Tables for a normative paper, in Excel and Word."""
