"""Times `widerow import` against the Rust SDK's batch load of the same rows, with peak memory.

    cargo build --release -p widerow-cli --bins --examples
    python3 bench/import.py [--megabytes 1000] [--scratch FOLDER]

A row has a 16-byte key and ten 100-byte values. Each time is a whole process, from opening an empty
store to closing it, with default settings. Import should reach half the SDK's rate, and its peak
memory should be much the same for a file a quarter the size.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROW_BYTES = 1016
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def measure(command):
    """The seconds that a command takes, and its peak resident memory in MiB."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} ended with status {process.returncode}")
    return seconds, usage.ru_maxrss * RSS_UNIT / 2**20


class Bench:
    def __init__(self, build, scratch, runs):
        self.widerow = build / "widerow"
        self.baseline = build / "examples/import_baseline"
        self.scratch = scratch
        self.store = scratch / "store"
        self.runs = runs

    def median(self, command, rows):
        """Runs a load on an empty store, checks its row count, and gives the median run."""
        results = []
        for _ in range(self.runs):
            results.append(measure(command))
            count = [self.widerow, "shell", self.store, "-n"]
            script = f"count 't', {rows + 1}"
            counted = subprocess.run(count, input=script, text=True, capture_output=True).stdout
            if not counted.startswith(f"{rows} row(s)"):
                sys.exit(f"expected {rows} rows, but count printed: {counted}")
            shutil.rmtree(self.store)
        return sorted(results)[len(results) // 2]

    def sdk(self, rows, order):
        return self.median([self.baseline, str(rows), order, self.store], rows)

    def import_file(self, rows, order, form):
        path = self.scratch / f"rows.{form}"
        with path.open("wb") as file:
            subprocess.run([self.baseline, str(rows), order, form], stdout=file, check=True)
            os.fsync(file.fileno())
        result = self.median([self.widerow, "import", self.store, "t", path, "--key", "key"], rows)
        path.unlink()
        return result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=3, help="the median is reported")
    parser.add_argument("--build", type=Path, default=ROOT / "target/release")
    parser.add_argument("--scratch", type=Path, help="a folder on the disk to measure")
    arguments = parser.parse_args()
    rows = arguments.megabytes * 10**6 // ROW_BYTES

    def report(load, order, rows, result, baseline=None):
        (seconds, memory), megabytes = result, rows * ROW_BYTES / 1e6
        share = f"{baseline[0] / seconds:.2f}" if baseline else ""
        figures = [f"{megabytes:.0f}", f"{megabytes / seconds:.0f}", share, f"{memory:.0f}"]
        print("|", " | ".join([load, order, *figures]), "|", flush=True)

    print("| Load | Keys | MB | MB/s | Of the SDK's rate | Peak memory, MiB |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        bench = Bench(arguments.build, Path(scratch), arguments.runs)
        for order in ["sorted", "shuffled"]:
            baseline = bench.sdk(rows, order)
            report("SDK batches", order, rows, baseline)
            for form in ["csv", "jsonl"]:
                result = bench.import_file(rows, order, form)
                report(f"import {form}", order, rows, result, baseline)
            report("import csv", order, rows // 4, bench.import_file(rows // 4, order, "csv"))


if __name__ == "__main__":
    main()
