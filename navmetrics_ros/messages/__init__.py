"""Serialised messages to observations, for the node and the bag reader alike."""
