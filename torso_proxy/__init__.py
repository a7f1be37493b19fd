"""The body's proxy, and the correction that keeps limbs out of it and touches touching. Private."""
