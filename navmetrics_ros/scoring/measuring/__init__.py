"""What happened in an episode that has ended."""
