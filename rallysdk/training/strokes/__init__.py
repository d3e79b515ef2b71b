"""The stroke network: its flights come from large tables, and its swings from labelled clips."""
