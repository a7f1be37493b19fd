"""The `rigspace` command, with one file for each of its commands. Private: what is public is their arguments."""
