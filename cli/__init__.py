"""The `fofe` command. The only code that prints."""
