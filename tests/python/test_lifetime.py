"""Closing, exiting without closing, and handing a store to other processes."""

import pickle
import threading

import pytest
import widerow


def test_everything_fails_cleanly_after_close(db, table):
    with table.batch() as batch:
        for n in range(5000):
            batch.put(b"%05d" % n, {b"f:a": b"1"})
    scanner = table.scan()
    next(scanner)
    batch.put("late", {"f:a": "1"})
    db.close()
    db.close()
    calls = [lambda: table.row("k"), lambda: list(scanner), batch.send, table.flush, db.tables]
    for call in calls:
        with pytest.raises(widerow.Closed):
            call()


def test_closing_under_writers_keeps_what_was_acknowledged(tmp_path):
    db = widerow.connect(tmp_path)
    table = db.create_table("t", {"f": {}})
    acknowledged, errors, busy = [], [], threading.Event()

    def write():
        try:
            while True:
                acknowledged.append(table.counter_inc("k", "f:n"))
                if len(acknowledged) > 100:
                    busy.set()
        except widerow.Error as error:
            errors.append(type(error))

    threads = [threading.Thread(target=write) for _ in range(4)]
    for thread in threads:
        thread.start()
    assert busy.wait(60)
    db.close()
    for thread in threads:
        thread.join()
    assert errors == [widerow.Closed] * 4
    with widerow.connect(tmp_path) as db:
        assert db.table("t").counter_get("k", "f:n") == len(acknowledged)


def test_a_table_keeps_its_connection_open(tmp_path):
    table = widerow.connect(tmp_path).create_table("t", {"f": {}})
    table.put("k", {"f:a": "1"})
    scanner = table.scan()
    del table
    assert list(scanner) == [(b"k", {b"f:a": b"1"})]


def test_exit_without_close_is_clean(run_python, tmp_path):
    output = run_python("""
        import atexit, threading, time
        atexit.register(lambda: table.put("at exit", {"f:a": "1"}))
        import widerow

        db = widerow.connect("data", durability="process")
        table = db.create_table("t", {"f": {}})
        server, scanner = db.serve(thrift="127.0.0.1:0"), table.scan()

        def work():
            while True:
                table.counter_inc("busy", "f:n", 1)
                table.count()

        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.2)
        print(table.counter_get("busy", "f:n"))
    """)
    with widerow.connect(tmp_path / "data") as db:
        assert db.table("t").exists("at exit")
        assert db.table("t").counter_get("busy", "f:n") >= int(output) > 0


def test_a_forked_child_leaves_its_parents_store_and_server_alone(run_python):
    output = run_python("""
        import os, sys, warnings, widerow
        warnings.simplefilter("ignore", DeprecationWarning)

        for target in ("memory:", "data"):
            db = widerow.connect(target)
            db.create_table("t", {"f": {}}).put("k", {"f:a": "1"})
            server = db.serve(thrift="127.0.0.1:0")
            if os.fork() == 0:
                sys.exit()
            assert os.wait()[1] == 0
            print(widerow.connect(f"thrift://{server.thrift_address}").table("t").count())
    """)
    assert output.split() == ["1", "1"]


def test_a_pickle_keeps_the_options(db, table):
    table.put("k", {"f:a": "1"})
    with widerow.connect(db.target, read_only=True) as reader:
        copy = pickle.loads(pickle.dumps(reader.table("t")))
    assert copy.row("k") == {b"f:a": b"1"}
    with pytest.raises(widerow.ReadOnly):
        copy.delete("k")


def test_a_store_in_memory_refuses_to_be_pickled():
    with pytest.raises(TypeError, match="use a folder"):
        pickle.dumps(widerow.connect("memory:").table("t"))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_process_pool_takes_tables(run_python, method):
    program = """
        import multiprocessing, sys, warnings, widerow
        from concurrent.futures import ProcessPoolExecutor
        warnings.simplefilter("ignore", DeprecationWarning)

        def add(table):
            return table.counter_inc("k", "f:n")

        if __name__ == "__main__":
            table = widerow.connect("data").create_table("t", {"f": {}})
            with ProcessPoolExecutor(3, multiprocessing.get_context(sys.argv[1])) as pool:
                print(sorted(pool.map(add, [table] * 30)) == list(range(1, 31)))
                print(type(pool.submit(add, table.connection.table("x")).exception()).__name__)
    """
    assert run_python(program, method).split() == ["True", "TableNotFound"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_that_owns_the_folder_hands_it_on(run_python, method):
    program = """
        import multiprocessing, sys, threading, time, warnings, widerow
        warnings.simplefilter("ignore", DeprecationWarning)
        kept = []

        def own(opened):
            kept.append(widerow.connect("data").create_table("t", {"f": {}}, exist_ok=True))
            start = kept[0].counter_get("k", "f:n")
            opened.set()
            while kept[0].counter_get("k", "f:n") < start + 50:
                time.sleep(0.01)

        def add(table, worker, done):
            while worker.is_alive():
                done.append(table.counter_inc("k", "f:n"))

        if __name__ == "__main__":
            context, done = multiprocessing.get_context(sys.argv[1]), []
            for _ in range(3):
                opened = context.Event()
                worker = context.Process(target=own, args=[opened])
                worker.start()
                opened.wait()
                with widerow.connect("data") as db:
                    arguments = db.table("t"), worker, done
                    threads = [threading.Thread(target=add, args=arguments) for _ in range(4)]
                    [thread.start() for thread in threads]
                    [thread.join() for thread in threads]
            print(sorted(done) == list(range(1, len(done) + 1)), len(done) >= 150)
    """
    assert run_python(program, method).split() == ["True", "True"]
