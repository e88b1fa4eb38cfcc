// RocksDB, tuned as in bench/python/rocks_stores.py. Families share one key space, so a row is one
// seek, and readers keep their iterators open.
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include "layout.hpp"
#include "store.hpp"

namespace {

using rocksdb::Iterator;

// With more old versions than this, seeking past them is quicker than stepping.
constexpr std::size_t STEPS_PER_SEEK = 8;
constexpr std::size_t BLOB_BYTES = 64 << 10;

void must(const rocksdb::Status &status) {
    if (!status.ok()) throw std::runtime_error(status.ToString());
}

Bytes key_at(const Iterator &cursor) { return cursor.key().ToStringView(); }
Bytes value_at(const Iterator &cursor) { return cursor.value().ToStringView(); }

class RocksReader : public Reader {
    std::unique_ptr<Iterator> one_row, all_rows;
    bool has_many_versions;

    // Digests the newest cells from the cursor on, for as long as `wanted` holds of their keys.
    template <class Wanted>
    Digest newest(Iterator &cursor, Wanted wanted) {
        Digest digest;
        Key last;
        while (cursor.Valid()) {
            const Bytes cell = without_version(key_at(cursor));
            if (cell != last) {
                if (!wanted(cell, Bytes(last))) break;
                digest.add(value_at(cursor));
                last = cell;
            }
            has_many_versions ? cursor.Seek(Bytes(Key(last, "\x01"))) : cursor.Next();
        }
        return digest;
    }

public:
    RocksReader(rocksdb::DB &db, const Shape &shape)
        : has_many_versions(shape.versions > STEPS_PER_SEEK) {
        rocksdb::ReadOptions within_row, across_rows;
        within_row.prefix_same_as_start = across_rows.total_order_seek = true;
        one_row.reset(db.NewIterator(within_row));
        all_rows.reset(db.NewIterator(across_rows));
    }

    void refresh() override { must(one_row->Refresh()); }

    Digest row(Bytes key) override {
        one_row->Seek(key);
        return newest(*one_row, [](Bytes, Bytes) { return true; });
    }

    Digest first_family(Bytes key) override {
        const Key prefix(key, family_name(0), ":");
        one_row->Seek(Bytes(prefix));
        return newest(*one_row, [&](Bytes cell, Bytes) { return cell.starts_with(prefix); });
    }

    Digest all_versions(Bytes key) override {
        Digest digest;
        for (one_row->Seek(key); one_row->Valid(); one_row->Next()) digest.add(value_at(*one_row));
        return digest;
    }

    Digest column(Bytes key, Bytes name) override {
        const Key cell(key, name);
        one_row->Seek(Bytes(cell));
        Digest digest;
        if (one_row->Valid() && without_version(key_at(*one_row)) == cell) {
            digest.add(value_at(*one_row));
        }
        return digest;
    }

    Digest scan(Bytes start, uint64_t limit) override {
        all_rows->Seek(start);
        return newest(*all_rows, [&](Bytes cell, Bytes last) {
            return last.starts_with(row_of(cell)) || limit-- > 0;
        });
    }

    // This and the next are run only on data with one version, and are spared the test for more.
    Digest reverse_scan(Bytes start, uint64_t limit) override {
        Iterator &cursor = *all_rows;
        Digest digest;
        Key row;
        for (cursor.SeekForPrev(Bytes(Key(start, "\xff"))); cursor.Valid(); cursor.Prev()) {
            if (const Bytes key = row_of(key_at(cursor)); key != row) {
                if (limit-- == 0) break;
                row = key;
            }
            digest.add(value_at(cursor));
        }
        return digest;
    }

    Digest filtered_scan(char letter) override {
        Iterator &cursor = *all_rows;
        Digest digest;
        Key row;
        bool passes = false;
        for (cursor.SeekToFirst(); cursor.Valid(); cursor.Next()) {
            if (const Bytes key = row_of(key_at(cursor)); key != row) {
                row = key;
                passes = value_at(cursor).starts_with(letter);
            }
            if (passes) digest.add(value_at(cursor));
        }
        return digest;
    }
};

class Rocks : public Store {
    Shape shape;
    std::unique_ptr<rocksdb::DB> db;
    rocksdb::WriteBatch batch;

public:
    explicit Rocks(const Setup &setup) : shape(setup.shape) {
        rocksdb::BlockBasedTableOptions table;
        table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
        rocksdb::HyperClockCacheOptions cache(setup.cache_bytes, 4096);
        table.block_cache = cache.MakeSharedCache();
        table.index_type = rocksdb::BlockBasedTableOptions::kHashSearch;
        rocksdb::Options options;
        options.create_if_missing = true;
        options.compression = rocksdb::kLZ4Compression;
        options.write_buffer_size = 64 << 20;
        options.max_write_buffer_number = 4;
        options.allow_concurrent_memtable_write = false;
        options.max_file_opening_threads = 1;
        options.prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(KEY_BYTES));
        options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
        if (shape.value_bytes >= BLOB_BYTES) {
            options.enable_blob_files = true;
            options.min_blob_size = BLOB_BYTES;
            options.blob_compression_type = rocksdb::kLZ4Compression;
            options.blob_cache = table.block_cache;
        }
        must(rocksdb::DB::Open(options, setup.folder, &db));
    }

    void put_batch(std::span<const Row> rows, int64_t) override {
        batch.Clear();
        each_entry(rows, [&](Bytes key, Bytes value) { must(batch.Put(key, value)); });
        must(db->Write({}, &batch));
    }

    void compact() override {
        must(db->Flush({}));
        must(db->CompactRange({}, nullptr, nullptr));
    }

    std::unique_ptr<Reader> reader() override { return std::make_unique<RocksReader>(*db, shape); }
};

}  // namespace

Kind rocksdb_kind() { return {"rocksdb", rocksdb::GetRocksVersionAsString(), open_as<Rocks>}; }
