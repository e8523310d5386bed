"""Usage: compare.py GOT.npz EXPECTED.npz. Fails if a result is off by over 1e-4 of its largest element."""

import sys

import numpy as np

got, expected = map(np.load, sys.argv[1:])
for name in got:
    np.testing.assert_allclose(got[name], expected[name], rtol=0, atol=1e-4 * np.abs(expected[name]).max())
    print(f"{name} agrees")
