import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def db(widerow_db):
    return widerow_db


@pytest.fixture
def table(db):
    return db.create_table("t", {"f": {"max_versions": 5}, "g": {}})


@pytest.fixture
def run_python(tmp_path):
    """Runs a program in a process of its own, expects a quiet success, and gives its output."""

    def run(source, *arguments):
        program = tmp_path / "program.py"
        program.write_text(textwrap.dedent(source))
        command = [sys.executable, program, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
