"""The `genc` command: one module for each subcommand."""
