import os
import subprocess
from pathlib import Path

import pytest
from rest_client import Rest

NPM_PACKAGES = ["hbase@0.6.1", "playwright-core@1.64.1"]


@pytest.fixture
def rest(widerow_db):
    """A client of the gateway to `widerow_db`."""
    return Rest(widerow_db.serve(thrift=None, http="127.0.0.1:0").http_port)


@pytest.fixture
def table(widerow_db):
    """The table `t`, whose families `d` and `e` keep three versions."""
    return widerow_db.create_table("t", {"d": {}, "e": {}})


@pytest.fixture(scope="session")
def run_node(root, require):
    """`run_node(script, *arguments)` runs a script of this folder that needs NPM_PACKAGES."""
    folder = root / ".cache/http-node"
    marker = folder / " ".join(NPM_PACKAGES)
    if not marker.exists():
        flags = ["--omit=optional", "--ignore-scripts", "--no-audit", "--no-fund", "--no-save"]
        subprocess.run(
            [require("npm"), "install", "--prefix", folder, *flags, *NPM_PACKAGES], check=True
        )
        marker.touch()

    def run(script, *arguments):
        command = [require("node"), Path(__file__).with_name(script), *map(str, arguments)]
        environment = os.environ | {"NODE_PATH": str(folder / "node_modules")}
        subprocess.run(command, env=environment, check=True, timeout=240)

    return run
