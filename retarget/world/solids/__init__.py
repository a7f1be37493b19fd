"""Keeping every part of the body out of steps, chairs and whatever else the world is made of."""
