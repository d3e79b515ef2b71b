"""What programs call: `analyze`, `load` and `Match`."""
