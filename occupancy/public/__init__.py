"""What drivers and their apps see, with no sign-in."""
