"""Makes gpuleak's packages, for scripts/package and for pip. It needs only Python 3.9 and its standard library."""
