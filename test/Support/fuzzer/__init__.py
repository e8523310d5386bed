"""Differential testing of the compiler; see docs/testing.md."""
