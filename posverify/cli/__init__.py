"""The posverify command. Each subcommand is a thin wrapper of the call with its name."""
