"""What leaves cognorm for people to read: tables, figures, the report and the calculators."""
