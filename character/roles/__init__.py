"""Which bone is which: `biped.find_roles` is the way in, and `search` weighs shape, skin and names."""
