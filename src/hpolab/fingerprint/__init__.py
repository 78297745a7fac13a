"""A digest of what a function computes: its code, and the functions and values that it refers to."""

from hpolab.fingerprint.values import fingerprint

__all__ = ["fingerprint"]
