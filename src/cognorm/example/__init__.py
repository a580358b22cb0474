"""A synthetic cohort shaped like the UDS-3 battery, and the demo that norms it."""
