"""counter.py FOLDER TIMES close|exit: see test_counter.py."""

import os
import sys

import widerow

folder, times, ending = sys.argv[1:]
db = widerow.connect(folder, durability="process")
table = db.table("t")
os.write(1, b"\n")
os.read(0, 1)
for _ in range(int(times)):
    try:
        table.counter_inc("n", "f:n")
        os.write(1, b"+")
    except widerow.OutcomeUnknown:
        os.write(1, b"?")
if ending == "close":
    db.close()
