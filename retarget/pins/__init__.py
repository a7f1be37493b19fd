"""Pins: a hand, a foot or the hips brought to a place, while everything that the body stands on stays put."""
