import asyncio

import pytest
import widerow
from widerow import aio


def test_it_offers_every_call():
    for name in ("Connection", "Table", "Batch"):
        public = {it for it in dir(getattr(widerow, name)) if not it.startswith("_")}
        assert public <= set(dir(getattr(aio, name)))


def test_the_main_job(tmp_path):
    async def main():
        async with aio.connect(tmp_path) as db:
            table = await db.create_table("t", {"f": {}})
            async with table.batch() as batch:
                for n in range(1000):
                    batch.put(b"%04d" % n, {b"f:a": b"%d" % n})
            assert [key async for key, _ in table.scan()] == [b"%04d" % n for n in range(1000)]
            values = await asyncio.gather(*(table.counter_inc("n", "f:n") for _ in range(200)))
            assert sorted(values) == list(range(1, 201))
            with pytest.raises(widerow.TableNotFound):
                await db.table("absent").row("k")

        db = await aio.connect(tmp_path, read_only=True)
        assert await db.table("t").count() == 1001
        await db.close()

    asyncio.run(main())


def test_a_transaction_that_raises_sends_nothing(table):
    async def main():
        async with aio.Table(table).batch(transaction=True) as batch:
            batch.put("k", {"f:a": "1"})
            raise KeyError

    with pytest.raises(KeyError):
        asyncio.run(main())
    assert table.count() == 0
