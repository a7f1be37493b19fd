"""Contacts with the floor and with grips: `detection` finds them on the source, `holding` keeps them on the target."""
