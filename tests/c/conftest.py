"""Every program here is built outside the checkout, against an installed prefix."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Wno-missing-field-initializers"]
VALGRIND = ["--quiet", "--error-exitcode=99", "--leak-check=full"]


@pytest.fixture(scope="session")
def run():
    """Runs a program that must succeed, and returns what it printed."""

    def run(*command, **options):
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def prefix(root, run, tmp_path_factory):
    """Staged with DESTDIR, so a path that was fixed at install time would not work."""
    stage = tmp_path_factory.mktemp("stage")
    release = os.environ.get("WIDEROW_C_RELEASE")
    goal = ["install"] if release else ["install-built", "BUILT=target/debug"]
    run("make", "-C", root, *goal, f"DESTDIR={stage}", "PREFIX=/opt/widerow")
    return stage / "opt/widerow"


@pytest.fixture(scope="session")
def pkg_config(prefix, require, run):
    program = require("pkg-config")
    env = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return lambda *flags: shlex.split(run(program, *flags, "widerow", env=env))


@pytest.fixture(scope="session")
def build(pkg_config, prefix, require, run, tmp_path_factory):
    """Compiles a C or C++ file, given by its path or its name in this folder."""

    def build(source, static=False):
        source = Path(__file__).parent / source
        program = tmp_path_factory.mktemp("build") / source.stem
        compiler = ("cc", "-std=c11") if source.suffix == ".c" else ("c++", "-std=c++17")
        shared = [*pkg_config("--libs"), f"-Wl,-rpath,{prefix}/lib"]
        libraries = pkg_config("--variable=static_libs") if static else shared
        flags = [compiler[1], *WARNINGS, "-pthread", *pkg_config("--cflags")]
        run(require(compiler[0], "g++"), *flags, source, "-o", program, *libraries)
        return program

    return build


@pytest.fixture(scope="session")
def valgrind(require, run):
    """Like `run`, and fails on any memory error or leak."""
    return lambda *command, **options: run(require("valgrind"), *VALGRIND, *command, **options)
