"""The whole-clip least-squares solve that contacts, the body correction and pins share. Private."""
