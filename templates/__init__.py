"""The report's markup, styles and scripts."""
