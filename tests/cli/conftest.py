import subprocess

import pytest


@pytest.fixture
def cli(widerow_binary, tmp_path):
    """Runs `widerow` in a scratch folder, and checks its exit status."""

    def cli(*arguments, given=b"", status=0):
        command = [widerow_binary, *arguments]
        done = subprocess.run(command, input=given, capture_output=True, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return done

    return cli
