"""The options that every suite takes, and the file that every suite writes.

A file is one JSON object: `suite`, `shape`, `about` (sizes and versions) and `samples`, each of
which is [workload, unit, store, figure]. Repeats are separate samples.
"""

import argparse
import json
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / ".cache" / "bench" / "results"


def options(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=float, default=1, help="multiplies the number of rows")
    parser.add_argument("--seconds", type=float, default=0.5, help="for one measurement")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--out", type=Path, default=FOLDER, help="the folder for results")
    return parser


def save(args, suite, shape, about, samples):
    about = about | {"seconds": args.seconds, "repeats": args.repeats}
    result = {"suite": suite, "shape": shape, "about": about, "samples": samples}
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / f"{suite}-{shape}.json").write_text(json.dumps(result) + "\n")
