// What the benchmark asks of a store. No store syncs its writes, and each has a log or is
// copy-on-write, so all of them survive the process.
#pragma once

#include <memory>

#include "data.hpp"

// One thread's way to read. It sees the writes made before it was, and digests newest versions.
struct Reader {
    virtual ~Reader() = default;
    virtual Digest row(Bytes key) = 0;
    virtual Digest column(Bytes key, Bytes column) = 0;
    virtual Digest scan(Bytes start, uint64_t limit) = 0;

    // The rest is asked only of widerow and RocksDB.

    // Catches up with the writes made since.
    virtual void refresh() {}
    virtual Digest first_family(Bytes) { return unsupported(); }
    virtual Digest all_versions(Bytes) { return unsupported(); }
    virtual Digest reverse_scan(Bytes, uint64_t) { return unsupported(); }
    // The rows whose first column, f:c00, has a value that starts with this letter.
    virtual Digest filtered_scan(char) { return unsupported(); }

private:
    static Digest unsupported() { throw std::logic_error("this store has no such read"); }
};

struct Store {
    virtual ~Store() = default;
    // With a `version` of 0 the store's clock stamps the cells. Later calls have higher versions.
    virtual void put_batch(std::span<const Row> rows, int64_t version) = 0;
    // Makes the store as small as it gets. It is closed straight afterwards.
    virtual void compact() = 0;
    virtual std::unique_ptr<Reader> reader() = 0;
};

struct Setup {
    Path folder;  // it exists, and is empty for a new store
    Shape shape;
    std::size_t cache_bytes;
};

struct Kind {
    std::string name, version;
    std::unique_ptr<Store> (*open)(const Setup &);
};

template <class T>
std::unique_ptr<Store> open_as(const Setup &setup) {
    return std::make_unique<T>(setup);
}

Kind widerow_kind(), rocksdb_kind(), lmdb_kind(), pigeonhole_kind();
