"""Turns a Python function into tile ops, by running it on stand-ins for its arguments."""
