"""From bones to control values. Private."""
