"""The controllers, fitting them to a character, and evaluating them. Private."""
