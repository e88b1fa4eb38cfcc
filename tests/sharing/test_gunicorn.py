"""A web app under real gunicorn, whose workers are forked, recycled and reloaded."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import widerow


@pytest.mark.parametrize(
    ("flags", "requests"),
    [(["--preload", "--max-requests=20"], 600), (["--max-requests=25"], 300)],
    ids=["preload", "each-worker-opens"],
)
def test_every_request_is_served(folder, flags, requests):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", "--workers=4", "--no-control-socket", *flags]
        command += [f"--bind=fd://{listener.fileno()}", "--log-level=warning", "web_app:app"]
        master = subprocess.Popen(
            command,
            cwd=Path(__file__).parent,
            env={**os.environ, "STORE": str(folder)},
            pass_fds=[listener.fileno()],
        )
        address = listener.getsockname()

    def visit(number):
        if number == requests // 2:
            master.send_signal(signal.SIGHUP)
        connection = http.client.HTTPConnection(*address, timeout=60)
        connection.request("POST", "/")
        with connection.getresponse() as response:
            assert response.status == 200
            return json.load(response)

    try:
        with ThreadPoolExecutor(6) as clients:
            answers = list(clients.map(visit, range(requests)))
        master.terminate()
        assert master.wait(60) == 0
    finally:
        master.terminate()
        master.wait()

    assert sorted(answer["visits"] for answer in answers) == list(range(1, requests + 1))
    assert len({answer["worker"] for answer in answers}) > 8
    with widerow.connect(folder) as db:
        assert db.table("t").counter_get("n", "f:n") == requests
