"""Each way of installing the Python package works outside the checkout.

These are release builds, and slow: `make test-install` runs them, and `make test` does not.
"""

import os
import signal
import subprocess
import venv

import pytest

MAIN_JOB = """
import sys, widerow

def test_main_job(widerow_db, widerow_server):
    assert widerow.__file__.startswith(sys.prefix)
    widerow_db.create_table("t", {"f": {}}).put("k", {"f:a": "1"})
    with widerow.connect(f"thrift://{widerow_server.thrift_address}") as remote:
        assert list(remote.table("t").scan()) == [(b"k", {b"f:a": b"1"})]
"""


def run(*command, **options):
    subprocess.run(command, check=True, **options)


@pytest.fixture
def tools(tmp_path, root, monkeypatch):
    """The bin folder of a new environment. Builds share compiled dependencies, to save time."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CARGO_TARGET_DIR", os.environ.get("CARGO_TARGET_DIR", str(root / "target")))
    venv.create(tmp_path / "env", with_pip=True)
    return tmp_path / "env/bin"


def source(route, root, tools, folder):
    if route == "checkout":
        return root
    if route == "git":
        return f"git+{root.as_uri()}"
    run(tools / "pip", "install", "build")
    run(tools / "python", "-m", "build", f"--{route}", "--outdir", folder, root)
    (built,) = folder.iterdir()
    return built


@pytest.mark.parametrize("route", ["checkout", "wheel", "sdist", "git"])
def test_install(route, root, tools, tmp_path):
    run(tools / "pip", "install", "pytest", source(route, root, tools, tmp_path / "dist"))
    (tmp_path / "test_main_job.py").write_text(MAIN_JOB)
    run(tools / "pytest", "test_main_job.py")

    package = next(tools.parent.glob("lib/python*/site-packages/widerow"))
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()

    command = [tools / "widerow", "serve", "data", "--thrift", "127.0.0.1:0", "--http", "off"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert "thrift://127.0.0.1:" in server.stdout.readline()
            server.send_signal(signal.SIGINT)
            assert server.wait(30) == 0
        finally:
            server.kill()
