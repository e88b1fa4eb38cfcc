"""Sends the same random calls to widerow and to HBase. ORACLE_SEEDS=START:STOP picks others."""

import collections
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from oracle import apache_hbase, recording
from oracle.calls import Server
from oracle.random_calls import episode

CALLS_FOR_EACH_SEED = 400
SEEDS = range(*map(int, os.environ.get("ORACLE_SEEDS", "0:60").split(":")))
RECORDED_SEEDS = 8


@pytest.fixture(scope="module")
def as_java_sends():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(apache_hbase.java("FilterBytes"), **pipes, text=True) as java:

        def convert(tree):
            print(tree.serialized.hex(), file=java.stdin, flush=True)
            converted = bytes.fromhex(java.stdout.readline())
            assert converted, f"HBase cannot read {tree.text}"
            return converted

        yield convert


def test_random_calls_get_hbases_replies(hbase, served, as_java_sends):
    def compare(calls):
        with (
            closing(Server(hbase["thrift1"], hbase["thrift2"])) as theirs,
            closing(Server(served.port, served.port)) as ours,
        ):
            pairs = [(call, theirs.send(call)) for call in calls]
            found = recording.disagreements(ours, pairs)
        for one in found:
            print(one, flush=True)
        return pairs, len(found)

    episodes = (episode(seed, CALLS_FOR_EACH_SEED, as_java_sends) for seed in SEEDS)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(compare, episodes))
    print(tally(pair for pairs, _ in results for pair in pairs))
    if os.environ.get("RECORD"):
        recording.save(pair for pairs, _ in results[:RECORDED_SEEDS] for pair in pairs)
    assert sum(found for _, found in results) == 0


def tally(pairs):
    counts = collections.Counter()
    for (service, _, arguments), reply in pairs:
        counts["calls"] += 1
        counts[f"to Thrift{service}"] += 1
        counts["with filterString"] += "filterString" in repr(arguments)
        counts["with filterBytes"] += "filterBytes" in repr(arguments)
        counts["answered with cells"] += "'value'" in repr(reply)
        counts["answered with an error"] += "'error'" in repr(reply)
    return dict(counts)
