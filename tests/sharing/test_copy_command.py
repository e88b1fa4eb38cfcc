"""`widerow copy`, as a user runs it."""

import os
import pty
import subprocess

import pytest
import widerow


@pytest.fixture
def copy(widerow_binary):
    def copy(*arguments):
        command = [widerow_binary, "copy", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return copy


def fill(folder, rows):
    with widerow.connect(folder) as db, db.table("t").batch() as batch:
        for number in range(rows):
            batch.put(b"%06d" % number, {"f:a": b"x" * 50, "f:b": "y"})


def test_a_copy_goes_through_a_server_and_back(copy, folder, served, tmp_path):
    fill(folder, 1500)
    for source, destination in [(folder, served.target), (served.target, tmp_path / "back")]:
        done = copy(source, destination, "t", "--verify")
        assert (done.returncode, done.stderr) == (0, "")
        totals = "1,500 rows, 3,000 cells"
        assert done.stdout == f"t: copied {totals}\nt: verified {totals}\n"

    again = copy(folder, served.target)
    assert again.returncode == 1 and "already exists" in again.stderr
    with widerow.connect(served.target) as db:
        db.table("t").delete("000007")
    verified = copy(folder, served.target, "--resume", "--verify")
    assert verified.returncode == 1 and "row 000007 is only in the source" in verified.stdout


def test_a_wrong_source_creates_nothing(copy, folder, tmp_path):
    missing, destination = tmp_path / "missing", tmp_path / "destination"
    assert copy(missing, destination).returncode == 1
    assert "absent" in copy(folder, destination, "absent").stderr
    assert not missing.exists() and not destination.exists()


def test_a_killed_copy_resumes(copy, widerow_binary, folder, tmp_path):
    fill(folder, 40_000)
    with widerow.connect(tmp_path / "destination") as db:
        with subprocess.Popen([widerow_binary, "copy", folder, db.target]) as process:
            while not (db.table_exists("t") and db.table("t").row("003000")):
                assert process.poll() is None
            process.kill()
        assert "go on with --resume" in copy(folder, db.target).stderr
        resumed = copy(folder, db.target, "--resume", "--verify")
    assert resumed.returncode == 0 and "verified 40,000 rows" in resumed.stdout
    assert "resumed" in resumed.stdout and "copied 40,000" not in resumed.stdout


def test_a_terminal_shows_a_progress_bar(widerow_binary, folder, tmp_path):
    fill(folder, 3000)
    screen, terminal = pty.openpty()
    command = [widerow_binary, "copy", folder, tmp_path / "destination"]
    subprocess.run(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    assert b"1,000/3,000 rows" in os.read(screen, 1 << 16)
