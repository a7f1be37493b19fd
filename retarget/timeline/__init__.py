"""Splitting a clip into the windows that the stages solve, and joining those again: cuts, loops and long shots."""
