"""What the tests share: generated characters and scenes, and measures that share no code with the solver."""
