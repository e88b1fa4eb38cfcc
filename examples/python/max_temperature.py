"""The highest temperature of each year, in a plain loop, SQL, Polars and Spark.

    pip install 'widerow[sql,spark]' polars     (Spark also needs Java 17)
    python max_temperature.py FOLDER

Temperatures are in tenths of a degree. 9999 means missing, and only some quality codes are good.
"""

import os
import random
import sys

import polars
import widerow
import widerow.spark
from pyspark.sql import SparkSession, functions

MISSING = 9999
GOOD = ["0", "1", "4", "5", "9"]
FIELDS = ["id", "year", "temp", "quality"]


def made_up_readings(count=4000):
    rng = random.Random(1)
    for number in range(count):
        station, year, quality = rng.randrange(4), rng.randrange(1949, 1954), rng.choice("0123459")
        temp = rng.randrange(-300, 400 if quality in GOOD else 900)
        yield f"{station}#{number:06}", str(year), MISSING if number % 50 == 0 else temp, quality


def load(db):
    table = db.create_table("readings", {"w": {}}, splits=["1", "2", "3"], exist_ok=True)
    readings = polars.DataFrame(list(made_up_readings()), schema=FIELDS, orient="row")
    table.put_arrow(readings, key="id", family="w")


def in_a_loop(db):
    highest = {}
    for _, row in db.table("readings").scan():
        year, temp = row[b"w:year"].decode(), int.from_bytes(row[b"w:temp"], "big", signed=True)
        if temp != MISSING and row[b"w:quality"].decode() in GOOD:
            highest[year] = max(temp, highest.get(year, temp))
    return highest


def in_sql(db):
    query = "SELECT year, max(temp) FROM readings WHERE temp != ? AND quality IN ? GROUP BY year"
    return dict(db.sql(query, [MISSING, GOOD]).fetchall())


def in_polars(db):
    readings = polars.DataFrame(db.table("readings").to_arrow(short_names=True))
    good = readings.filter(polars.col("temp") != MISSING, polars.col("quality").is_in(GOOD))
    return dict(good.group_by("year").agg(polars.max("temp")).rows())


def local_spark():
    """Two workers on this machine, which listen on loopback only."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    widerow.spark.register(spark)
    return spark


def in_spark(db):
    result = db.create_table("highest", {"w": {}}, exist_ok=True)
    readings = local_spark().read.format("widerow").load(target=db.target, table="readings")
    good = readings.where((readings.temp != MISSING) & readings.quality.isin(GOOD))
    highest = good.groupBy("year").agg(functions.max("temp").alias("temp"))
    writer = highest.write.format("widerow").mode("append")
    writer.save(target=db.target, table="highest", key="year", family="w")
    return dict(polars.DataFrame(result.to_arrow()).rows())


def main(folder):
    with widerow.connect(folder) as db:
        load(db)
        for job in (in_a_loop, in_sql, in_polars, in_spark):
            print(f"{job.__name__:10}", dict(sorted(job(db).items())))


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
