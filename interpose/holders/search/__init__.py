"""The search for the Python objects that keep tensors and arrays. The preload carries it as text.

It runs inside someone else's program. So it calls no method that a class of theirs could override, and it makes no
reference cycle, which would keep their objects alive.
"""
