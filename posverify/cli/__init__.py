"""The posverify command, one module for each subcommand."""
