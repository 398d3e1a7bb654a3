"""The kernel cache, in new processes, on a small package that holds a copy of the decorators."""

import shutil

import pytest

from masthead.kernels import compiling

CALLEE = "from kit.kernels.compiling import inlined\n@inlined\ndef step(x):\n    return x + {}\n"
CALLER = """from kit.callee import step
from kit.kernels.compiling import kernel
@kernel
def run(x):
    return step(x)
"""
SCRIPT = "from kit.caller import run; print(run(1), sum(run.stats.cache_hits.values()))"


@pytest.fixture
def package(tmp_path):
    (tmp_path / "kit/kernels").mkdir(parents=True)
    shutil.copy(compiling.__file__, tmp_path / "kit/kernels")
    (tmp_path / "kit/caller.py").write_text(CALLER)
    (tmp_path / "kit/callee.py").write_text(CALLEE.format(1))
    return tmp_path / "kit"


def test_a_kernel_is_cached_until_a_callee_in_another_file_changes(package, python):
    assert python("-c", SCRIPT).out.split() == ["2", "0"]
    assert python("-c", SCRIPT).out.split() == ["2", "1"]
    (package / "callee.py").write_text(CALLEE.format(100))
    assert python("-c", SCRIPT).out.split() == ["101", "0"]


def test_only_the_run_that_compiles_says_so(package, python):
    script = f"import logging; logging.basicConfig(); logging.getLogger('kit').setLevel('DEBUG'); {SCRIPT}"
    assert "Compiling for this machine" in python("-c", script).err
    assert python("-c", script).err == ""


def test_a_kernel_runs_where_no_cache_can_be_written(package, python, tmp_path):
    # A file in a folder's place stops even a superuser.
    (blocked := package / "__pycache__").touch()
    homes = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked))
    assert python("-c", SCRIPT, env=homes).out.split() == ["2", "0"]
    assert not list(tmp_path.rglob("*.nbi"))
