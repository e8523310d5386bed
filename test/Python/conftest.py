import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    os.environ["TILE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def random():
    rng = np.random.default_rng(0)
    return lambda *shape: rng.standard_normal(shape, np.float32)


@pytest.fixture
def examples():
    return Path(__file__).resolve().parents[2] / "docs" / "examples"


@pytest.fixture
def python(tmp_path):
    """Runs a script in another process, outside the checkout, and gives the finished process."""

    def run(script, interpreter=sys.executable, **variables):
        (tmp_path / "script.py").write_text(script)
        done = subprocess.run(
            [interpreter, "script.py"],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done

    return run
