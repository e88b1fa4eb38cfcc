"""`widerow serve` and `widerow check` as processes."""

import os
import resource
import signal
import subprocess
import sys

import pytest
from thrift_clients import TIMEOUT, put, t1, values


@pytest.fixture
def widerow(widerow_binary):
    def run(*arguments):
        command = [widerow_binary, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, check=False)

    return run


def write_a_row(served):
    client = served.client(t1.Hbase)
    client.createTable(b"pets", [t1.ColumnDescriptor(name=b"f")])
    client.mutateRow(b"pets", b"rex", [put(b"f:kind", b"dog")], {})
    return client


@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -9)]
)
def test_a_signal_stops_the_server_and_loses_nothing(start, tmp_path, stop, code):
    with start(tmp_path / "store", "--cache-size", "8M") as served:
        write_a_row(served).scannerOpen(b"pets", b"", [], {})
        served.socket().sendall(b"\x80\x01\0\1")
        served.process.send_signal(stop)
        assert served.process.wait(TIMEOUT) == code
    with start(tmp_path / "store", "--read-only") as served:
        client = served.client(t1.Hbase)
        assert values(client.getRow(b"pets", b"rex", {})[0]) == {b"f:kind": b"dog"}
        with pytest.raises(t1.IOError, match="read-only"):
            client.deleteAllRow(b"pets", b"rex", {})


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_running_out_of_descriptors_does_not_end_the_server(start):
    with start("memory:") as served:
        most = len(os.listdir(f"/proc/{served.process.pid}/fd")) + 5
        resource.prlimit(served.process.pid, resource.RLIMIT_NOFILE, (most, most))
        for _ in range(20):
            served.socket()
        served.await_log("cannot accept")
        served.close_clients()
        assert write_a_row(served).getTableNames() == [b"pets"]


def test_a_bad_address_or_flag_is_named(widerow, served):
    for flags, code, cause in [
        (["--thrift", f"127.0.0.1:{served.port}"], 1, "choose another address or port"),
        (["--thrift", "9090"], 1, "write host:port"),
        (["--thrift", "127.0.0.1:0", "--durability", "tape"], 2, 'use "disk" or "process"'),
        (["--thrift", "127.0.0.1:0", "--cache-size", "lots"], 2, "--cache-size"),
    ]:
        run = widerow("serve", "memory:", "--http", "off", *flags)
        assert (run.returncode, run.stdout) == (code, "")
        assert cause in run.stderr


def test_check_passes_a_sound_store_and_names_a_damaged_file(widerow, start, tmp_path):
    store = tmp_path / "store"
    with start(store) as served:
        write_a_row(served).majorCompact(b"pets")
    run = widerow("check", store)
    assert (run.returncode, run.stdout.split(";")[-1]) == (0, " problems: 0\n")

    [holder] = store.glob("*.rows")
    holder.write_bytes(holder.read_bytes().replace(b"dog", b"cat"))
    run = widerow("check", store)
    assert run.returncode == 1
    assert holder.name in run.stdout


def test_check_creates_no_store(widerow, tmp_path):
    assert widerow("check", tmp_path / "absent").returncode == 1
    assert not (tmp_path / "absent").exists()
