"""The `platewise` command: one module for each subcommand."""
