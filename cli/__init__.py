"""The `rally` command: one thin module a subcommand."""
