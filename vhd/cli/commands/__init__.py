"""One module for each subcommand, which holds it as `command`."""
