"""The evidence of what went wrong in an episode. docs/causes.md has the rules."""
