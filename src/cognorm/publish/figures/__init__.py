"""Figures for a journal. Each is drawn without pyplot, so none opens a window or is kept alive."""
