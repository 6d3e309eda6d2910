"""Where episodes begin and end, and what their goals are."""
