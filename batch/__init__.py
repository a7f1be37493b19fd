"""The command line. Private: what is public is the `rigspace` command."""
