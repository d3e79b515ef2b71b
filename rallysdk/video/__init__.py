"""Video files as upright, timed frames."""
