"""What the tests of `rigspace batch` share."""
