"""The stubs, docstrings and error classes keep up with the native module."""

import doctest
import re
import subprocess
import sys

import pytest
import widerow


def test_the_stubs_match_the_module(root):
    command = [sys.executable, "-m", "mypy.stubtest", "widerow._native"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_everything_public_has_a_docstring():
    classes = [widerow.Connection, widerow.Table, widerow.Batch, widerow.Scanner, widerow.Server]
    members = [getattr(it, name) for it in classes for name in vars(it) if name[0] != "_"]
    assert [it for it in [widerow.connect, *classes, *members] if not it.__doc__] == []


@pytest.mark.parametrize("module", [widerow, widerow.filters])
def test_docstring_examples(module):
    results = doctest.testmod(module)
    assert (results.failed, results.attempted > 0) == (0, True)


def test_each_kind_of_error_has_a_class(root):
    kinds = re.findall(r"^    (\w+),$", (root / "core/src/error.rs").read_text(), re.M)
    assert "TableNotFound" in kinds
    assert all(issubclass(getattr(widerow, kind), widerow.Error) for kind in kinds)


def test_the_command_keeps_its_exit_code():
    def run(*arguments):
        command = [sys.executable, "-m", "widerow", *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("--version").stdout == f"widerow {widerow.__version__}\n"
    assert run("no-such-command").returncode == 2
