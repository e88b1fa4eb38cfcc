// Pigeonhole, through the functions of bench/pigeonhole.
#include "store.hpp"

extern "C" {
struct Handle;
struct Slice {
    const char *data;
    std::size_t size;
};
Handle *pigeonhole_open(const char *path, std::size_t cache_bytes);
void pigeonhole_close(Handle *);
void pigeonhole_put(Handle *, Slice key, Slice column, Slice value);
void pigeonhole_commit(Handle *);
void pigeonhole_compact(const Handle *);
Digest pigeonhole_row(const Handle *, Slice key);
Digest pigeonhole_column(const Handle *, Slice key, Slice column);
Digest pigeonhole_scan(const Handle *, Slice start, uint64_t limit);
}

namespace {

Slice lend(Bytes bytes) { return {bytes.data(), bytes.size()}; }

class PigeonholeReader : public Reader {
    const Handle *db;

public:
    explicit PigeonholeReader(const Handle *opened) : db(opened) {}

    Digest row(Bytes key) override { return pigeonhole_row(db, lend(key)); }
    Digest column(Bytes key, Bytes name) override {
        return pigeonhole_column(db, lend(key), lend(name));
    }
    Digest scan(Bytes start, uint64_t limit) override {
        return pigeonhole_scan(db, lend(start), limit);
    }
};

class Pigeonhole : public Store {
    Handle *db;

public:
    explicit Pigeonhole(const Setup &setup)
        : db(pigeonhole_open((setup.folder / "cells.phdb").c_str(), setup.cache_bytes)) {}
    ~Pigeonhole() override { pigeonhole_close(db); }

    void put_batch(std::span<const Row> rows, int64_t) override {
        std::vector<Row> sorted(rows.begin(), rows.end());
        std::ranges::sort(sorted, {}, &Row::key);
        for (const Row &row : sorted) {
            for (const Cell &cell : row.cells) {
                pigeonhole_put(db, lend(row.key), lend(cell.column), lend(cell.value));
            }
        }
        pigeonhole_commit(db);
    }

    void compact() override { pigeonhole_compact(db); }
    std::unique_ptr<Reader> reader() override { return std::make_unique<PigeonholeReader>(db); }
};

}  // namespace

Kind pigeonhole_kind() { return {"pigeonhole", "1.0.1", open_as<Pigeonhole>}; }
