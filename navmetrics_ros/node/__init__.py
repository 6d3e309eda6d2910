"""The node that scores a running robot."""
