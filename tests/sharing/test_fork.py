"""Forked children, which inherit handles, locks and sockets."""

import os
import signal

import pytest

ADD = "table.counter_inc('n', 'f:n')"


def test_an_inherited_handle_attaches_and_leaves_the_parent_alone(folder, start, owner_of):
    parent, other = start(folder), start(folder)
    parent("server = db.serve(thrift='127.0.0.1:0')")
    assert parent(f"in_child({ADD!r})") == 1
    assert parent(f"in_child({ADD + '; db.close()'!r})") is None
    assert parent("in_child('db.close()')") is None
    assert parent(f"in_child({f'in_child({ADD!r})'!r})") == 3
    assert [parent(ADD), other(ADD)] == [4, 5]
    assert owner_of(folder) == parent.pid
    assert parent("widerow.connect('thrift://' + server.thrift_address).tables()") == [b"t"]


def test_an_inherited_scan_is_refused(folder, start):
    parent = start(folder)
    parent("for key in 'abc': table.put(key, {'f:a': 'x'})")
    parent("scan = table.scan(batch_size=1)")
    assert "belongs to the parent process" in parent("in_child('list(scan)')")
    assert parent("len(list(scan))") == 3


def test_a_sleeping_child_does_not_block_a_takeover(folder, start, owner_of):
    parent, other = start(folder), start(folder, timeout=10)
    child = parent("import time; os.fork() or (time.sleep(120), os._exit(0))")
    try:
        # The child has closed what it inherited by the time it sleeps.
        parent("time.sleep(0.2)")
        parent.kill()
        assert other(ADD) == 1
        assert owner_of(folder) == other.pid
    finally:
        os.kill(child, signal.SIGKILL)


def test_a_child_takes_over_from_its_parent(folder, start):
    parent = start(folder)
    work = f"""
import threading
for _ in range(20):
    db = widerow.connect({str(folder)!r}); table = db.table('t'); {ADD}
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        os.read(reader, 1)
        threads = [threading.Thread(target=lambda: ({ADD}, table.flush())) for _ in range(4)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        db.close()
        os._exit(0)
    db.close()
    os.write(writer, b'!')
    assert os.waitpid(child, 0)[1] == 0
"""
    parent("db.close()")
    parent(work)
    assert start(folder)(ADD) == 101


def test_children_do_not_share_their_parents_thrift_connections(folder, start, serve):
    with serve(folder, "--durability", "process") as server:
        parent = start(server.target)
        work = f"""
{ADD}
children = []
for _ in range(3):
    if (child := os.fork()) == 0:
        for number in range(200):
            table.put(str(os.getpid()), {{'f:a': str(number)}})
            assert table.row(str(os.getpid())) == {{b'f:a': b'%d' % number}}
        os._exit(0)
    children.append(child)
[os.waitpid(child, 0)[1] for child in children], {ADD}
"""
        assert parent(work) == ([0, 0, 0], 2)


@pytest.mark.parametrize("parent_stays", [True, False])
def test_pool_workers_that_come_and_go_lose_no_call(folder, start, parent_stays):
    parent = start(folder, durability="process")
    work = f"""
import multiprocessing
context = multiprocessing.get_context('fork')
go = context.Event()
def add(times):
    go.wait()
    for _ in range(times):
        {ADD}
workers = [context.Process(target=add, args=[150 * number]) for number in range(1, 7)]
[worker.start() for worker in workers]
{"" if parent_stays else "db.close()"}
go.set()
[worker.join() or worker.exitcode for worker in workers]
"""
    assert parent(work) == [0] * 6
    assert start(folder)(ADD) == 150 * 21 + 1
