"""Digests of what a function computes: its code, the values that it refers to, and the files that it names."""

from hpolab.fingerprint.values import Input, fingerprint, inputs_of

__all__ = ["Input", "fingerprint", "inputs_of"]
