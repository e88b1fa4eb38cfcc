"""Attaching to a folder's owner, and taking over from it."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile

import pytest
import widerow

ADD = "table.counter_inc('n', 'f:n')"
FILL = """
with table.batch() as batch:
    for number in range(500):
        batch.put(b'%03d' % number, {'f:a': 'x', 'f:b': 'y'})
"""
ENDINGS = {
    "close": lambda peer: peer("db.close()"),
    "exit": lambda peer: peer.exit(),
    "kill": lambda peer: peer.kill(),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_calls_and_scans_go_on_after_the_owner_ends(folder, start, owner_of, ending):
    owner, first, second = (start(folder) for _ in range(3))
    owner(FILL)
    assert [peer(ADD) for peer in (owner, first, second)] == [1, 2, 3]
    for peer in (first, second):
        peer(
            "scan = table.scan(row_stop='9', batch_size=7); rows = [next(scan) for _ in range(10)]"
        )
    assert owner_of(folder) == owner.pid

    ENDINGS[ending](owner)

    expected = [(b"%03d" % number, {b"f:a": b"x", b"f:b": b"y"}) for number in range(500)]
    assert [peer("rows + list(scan)") for peer in (first, second)] == [expected, expected]
    assert [peer(ADD) for peer in (second, first)] == [4, 5]
    assert owner_of(folder) == first.pid


def test_a_long_path_is_shared(tmp_path, start):
    folder = tmp_path.joinpath(*["long" * 50] * 4)
    owner, other = start(folder), start(folder)
    other("db.create_table('t', {'f': {}}); None")
    assert [owner(ADD), other(ADD)] == [1, 2]


def test_processes_that_race_to_create_a_folder_share_it(tmp_path):
    program = f"""import sys, widerow
print(flush=True); sys.stdin.read()
table = widerow.connect(sys.argv[1]).create_table('t', {{'f': {{}}}}, exist_ok=True); {ADD}"""
    command = [sys.executable, "-c", program, tmp_path / "new"]
    racers = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(6)
    ]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
    assert [racer.wait() for racer in racers] == [0] * 6
    with widerow.connect(tmp_path / "new") as db:
        assert db.table("t").counter_get("n", "f:n") == 6


def test_the_hand_over_falls_between_exit_handlers_and_the_loss_of_signal_handlers(folder):
    program = """import atexit, os, signal, sys
socket = os.path.join(sys.argv[1], 'SOCKET')
atexit.register(lambda: print(os.path.exists(socket), flush=True))
class Late:
    def __del__(self, kill=os.kill, arguments=(os.getpid(), signal.SIGTERM)):
        kill(*arguments)
late = Late()
import widerow
late.db = widerow.connect(sys.argv[1])"""
    ended = subprocess.run([sys.executable, "-c", program, folder], stdout=subprocess.PIPE)
    assert (ended.returncode, ended.stdout) == (-signal.SIGTERM, b"True\n")
    assert not (folder / "SOCKET").exists()


def test_a_stopped_owner_gives_a_time_out_that_names_it(folder, start):
    owner, reader, writer = start(folder), start(folder, timeout=0.5), start(folder, timeout=0.5)
    os.kill(owner.pid, signal.SIGSTOP)
    os.waitpid(owner.pid, os.WUNTRACED)
    for failure, kind in [
        (reader("table.row('n')"), "Unavailable"),
        (reader("table.count()"), "Unavailable"),
        (writer(ADD), "OutcomeUnknown"),
        (writer(ADD), "Unavailable"),
        (start(folder, timeout=0.5).opened, "Unavailable"),
    ]:
        assert failure.startswith(kind) and f"pid {owner.pid}" in failure
    os.kill(owner.pid, signal.SIGCONT)
    assert reader(ADD) in (1, 2)


def test_ctrl_c_ends_a_wait_for_a_stopped_owner(folder, start):
    owner, other = start(folder), start(folder, timeout=3600)
    os.kill(owner.pid, signal.SIGSTOP)
    os.waitpid(owner.pid, os.WUNTRACED)
    connect = f"widerow.connect({str(folder)!r}, timeout=3600)"
    for call in ["table.count()", connect]:
        work = f"""
import signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    ending = {call}
except KeyboardInterrupt:
    ending = 'interrupted'
ending"""
        assert other(work) == "interrupted"
    os.kill(owner.pid, signal.SIGCONT)
    assert other(ADD) == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_a_user_who_may_only_read_the_folder_cannot_attach(start):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        owner = start(folder)
        owner(f"db.create_table('t', {{'f': {{}}}}); {ADD}")
        work = f"""
os.setgroups([]), os.setgid(65534), os.setuid(65534)
with widerow.connect({folder!r}, read_only=True) as reader:
    value = reader.table('t').counter_get('n', 'f:n')
value"""
        assert owner(f"in_child({work!r})").startswith("PermissionDenied")
        owner("db.close()")
        assert owner(f"in_child({work!r})") == 1


def test_a_stopped_client_does_not_hold_up_the_owners_close(folder, start):
    owner, client = start(folder), start(folder)
    owner("table.put('big', {'f:a': bytes(8 << 20)})")
    client.send("while True: table.row('big')")
    owner("import time; time.sleep(0.2)")
    os.kill(client.pid, signal.SIGSTOP)
    assert owner("db.close()") is None
    assert start(folder)(ADD) == 1


def test_each_connection_keeps_its_own_durability(folder, start):
    owner = start(folder, durability="process")
    relaxed, strict = start(folder, durability="process"), start(folder, durability="disk")

    def syncs(peer):
        before = owner("db.stats()['log_syncs']")
        peer(f"for _ in range(50): {ADD}")
        return owner("db.stats()['log_syncs']") - before

    assert syncs(strict) >= 50
    assert syncs(relaxed) < 10


def test_a_reader_that_owns_the_folder_serves_writers(folder, start):
    reader = start(folder, read_only=True)
    assert start(folder)(ADD) == 1
    assert reader(ADD).startswith("ReadOnly")


def test_a_deleted_store_does_not_come_back_empty(folder, start):
    owner, other = start(folder), start(folder)
    owner.exit()
    shutil.rmtree(folder)
    assert "moved or deleted" in other(ADD)
    assert not folder.exists()


def test_the_server_attaches_and_takes_over(folder, start, serve, owner_of):
    owner = start(folder)
    with serve(folder) as server, widerow.connect(server.target) as remote:
        assert [owner(ADD), remote.table("t").counter_inc("n", "f:n")] == [1, 2]
        owner.exit()
        assert remote.table("t").counter_inc("n", "f:n") == 3
        assert owner_of(folder) == server.process.pid
        assert start(folder)(ADD) == 4


@pytest.mark.parametrize("attached", [False, True])
def test_close_with_work_in_flight_gives_typed_errors(folder, start, attached):
    if attached:
        start(folder)
    peer = start(folder)
    peer(FILL)
    work = f"""
import threading, time
added, endings = [], set()
def repeat(work):
    try:
        while True:
            work()
    except Exception as error:
        endings.add(type(error).__name__)
jobs = [lambda: added.append({ADD}), lambda: list(table.scan(batch_size=5)), table.count] * 2
threads = [threading.Thread(target=repeat, args=[job]) for job in jobs]
for thread in threads:
    thread.start()
while len(added) < 20:
    time.sleep(0.001)
db.close()
for thread in threads:
    thread.join()
endings, len(added)
"""
    endings, acknowledged = peer(work)
    assert endings == {"Closed"}
    assert peer(ADD).startswith("Closed")
    assert start(folder)(ADD) == acknowledged + 1
