"""Sensor readings that expire by themselves, with hourly totals that outlive them.

    python timeseries.py [TARGET]

A row holds one sensor's hour, under the key `sensor/hour`. Each reading is a column of the family
`raw`, stamped with the time it was taken, so the family's time to live removes it a day later. The
family `sum` keeps the hour's count and total for a year, changed atomically with each reading.
"""

import math
import struct
import sys
import time

import widerow

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000  # milliseconds, like timestamps
FAMILIES = {
    "raw": {"max_versions": 1, "time_to_live": DAY // 1000},
    "sum": {"max_versions": 1, "time_to_live": 365 * DAY // 1000},
}
NUMBER = struct.Struct(">q")  # the format of a counter


def row_key(sensor, when):
    """Padded, so that keys sort by time."""
    return f"{sensor}/{when // HOUR:08d}"


def record(table, sensor, when, millidegrees):
    """Stores a reading. One that is delivered twice within the day is counted once."""
    column = f"raw:{when % HOUR:07d}"
    return table.mutate_row(
        row_key(sensor, when),
        check=(column, None),
        put={column: NUMBER.pack(millidegrees)},
        increment={"sum:count": 1, "sum:total": millidegrees},
        timestamp=when,
    )


def readings(table, sensor, start, stop):
    """Yields (time, millidegrees) for start <= time < stop, oldest first."""
    rows = table.scan(
        row_start=row_key(sensor, start),
        row_stop=row_key(sensor, stop + HOUR),
        columns=["raw"],
        time_range=(start, stop),
        include_timestamp=True,
    )
    for _, cells in rows:
        for value, when in cells.values():
            yield when, NUMBER.unpack(value)[0]


def hourly_means(table, sensor, hours):
    """Yields (start of the hour, mean degrees) for the latest hours, newest first."""
    for key, cells in table.scan(
        row_prefix=f"{sensor}/", columns=["sum"], reverse=True, limit=hours
    ):
        (count,), (total,) = NUMBER.unpack(cells[b"sum:count"]), NUMBER.unpack(cells[b"sum:total"])
        yield int(key.rpartition(b"/")[2]) * HOUR, total / count / 1000


def main(target="memory:"):
    now = time.time_ns() // 1_000_000
    with widerow.connect(target, durability="process") as db:
        table = db.create_table("readings", FAMILIES, exist_ok=True)
        times = range(now - 3 * DAY + 5 * MINUTE, now, 10 * MINUTE)
        for when in times:
            record(table, "roof", when, round(15_000 + 5_000 * math.sin(when / DAY * math.tau)))

        kept = list(readings(table, "roof", now - 3 * DAY, now))
        print(f"Recorded {len(times)} readings over three days; {len(kept)} have not expired.")
        print(f"Totals remain for {table.count(row_prefix='roof/', columns=['sum'])} hours.")
        for hour, mean in hourly_means(table, "roof", 3):
            print(time.strftime("  %Y-%m-%d %H:%M UTC", time.gmtime(hour / 1000)), f"{mean:.1f} C")


if __name__ == "__main__":
    main(*sys.argv[1:])
