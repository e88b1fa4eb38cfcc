"""`widerow backup`, `check` and `reset-clock`, on stores that other processes are using."""

import subprocess
import threading

import pytest
import widerow


@pytest.fixture
def command(widerow_binary):
    def command(*arguments):
        return subprocess.run([widerow_binary, *arguments], capture_output=True, text=True)

    return command


def keys(folder):
    with widerow.connect(folder, read_only=True) as db:
        return [int(key) for key, _ in db.table("t").scan()]


@pytest.mark.parametrize("through", ["folder", "thrift"])
def test_a_backup_during_heavy_writes_holds_every_earlier_write(command, tmp_path, through):
    source, copy = tmp_path / "source", tmp_path / "copy"
    acknowledged, started, stop = [], threading.Event(), threading.Event()
    with widerow.connect(source, durability="process", memstore_size=1 << 20) as db:
        table = db.create_table("t", {"f": {}})
        port = db.serve(thrift="127.0.0.1:0").thrift_port
        target = source if through == "folder" else f"thrift://127.0.0.1:{port}"

        def write():
            for n in range(200_000):
                table.put(b"%06d" % n, {b"f:q": b"%06d" % n * 50})
                acknowledged.append(n)
                if n == 5000:
                    started.set()
                if stop.is_set():
                    return

        writer = threading.Thread(target=write)
        writer.start()
        started.wait(120)
        before = len(acknowledged)
        done = command("backup", target, copy)
        stop.set()
        writer.join()
        assert done.returncode == 0, done.stderr
        assert command("check", copy).returncode == 0
        held = keys(copy)
        assert len(held) >= before > 5000
        assert held == acknowledged[: len(held)]

        table.compact(major=True)
        assert command("backup", target, copy).returncode == 0
        assert command("backup", target, copy).stdout.startswith("copied 0 files")
        assert keys(copy) == acknowledged


@pytest.mark.parametrize("arguments", [("backup", "copy"), ("check",), ("reset-clock",)])
def test_a_mistyped_source_is_not_created(command, tmp_path, arguments):
    name, *rest = arguments
    done = command(name, tmp_path / "absent", *(tmp_path / path for path in rest))
    assert done.returncode == 1
    assert "there is no widerow store" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_check_names_a_damaged_file_and_salvage_saves_the_rest(command, tmp_path):
    store, rescued = tmp_path / "store", tmp_path / "rescued"
    with widerow.connect(store) as db, db.create_table("t", {"f": {}}).batch() as batch:
        for n in range(2000):
            batch.put(b"%06d" % n, {b"f:q": b"%06d" % n * 20})
    assert command("reset-clock", store).returncode == 0
    (file,) = store.glob("*.rows")
    damaged = bytearray(file.read_bytes())
    damaged[100] ^= 1
    file.write_bytes(damaged)

    checked = command("check", store)
    assert checked.returncode == 1
    assert f"{file.name} is damaged" in checked.stdout
    salvaged = command("check", store, "--salvage", rescued)
    first = keys(rescued)[0]
    assert f'its rows before "{first:06}"' in salvaged.stdout
    assert 0 < first < 100
    assert keys(rescued) == list(range(first, 2000))
    assert file.read_bytes() == damaged
