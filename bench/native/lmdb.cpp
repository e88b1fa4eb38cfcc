// LMDB, tuned as in bench/python/lmdb_stores.py. It has no cache of its own to size.
#include <lmdb.h>

#include "layout.hpp"
#include "store.hpp"

namespace {

void must(int status) {
    if (status != MDB_SUCCESS) throw std::runtime_error(mdb_strerror(status));
}

MDB_val lend(Bytes bytes) { return {bytes.size(), const_cast<char *>(bytes.data())}; }
Bytes view(const MDB_val &value) { return {static_cast<char *>(value.mv_data), value.mv_size}; }

struct Cursor {
    MDB_txn *transaction;
    MDB_cursor *handle;

    Cursor(MDB_env *env, unsigned flags) {
        MDB_dbi database;
        must(mdb_txn_begin(env, nullptr, flags, &transaction));
        must(mdb_dbi_open(transaction, nullptr, 0, &database));
        must(mdb_cursor_open(transaction, database, &handle));
    }
};

class LmdbReader : public Reader {
    Cursor cursor;
    MDB_val key{}, value{};

    bool move(MDB_cursor_op how) { return mdb_cursor_get(cursor.handle, &key, &value, how) == 0; }

    bool seek(Bytes start) {
        key = lend(start);
        return move(start.empty() ? MDB_FIRST : MDB_SET_RANGE);
    }

    // Digests the newest cells from `start` on, for as long as `wanted` holds of their keys.
    template <class Wanted>
    Digest newest(Bytes start, Wanted wanted) {
        Digest digest;
        Bytes last;
        for (bool found = seek(start); found; found = move(MDB_NEXT)) {
            const Bytes cell = without_version(view(key));
            if (cell == last) continue;
            if (!wanted(cell, last)) break;
            digest.add(view(value));
            last = cell;
        }
        return digest;
    }

public:
    explicit LmdbReader(MDB_env *env) : cursor(env, MDB_RDONLY) {}
    ~LmdbReader() override {
        mdb_cursor_close(cursor.handle);
        mdb_txn_abort(cursor.transaction);
    }

    Digest row(Bytes wanted) override {
        return newest(wanted, [&](Bytes cell, Bytes) { return row_of(cell) == row_of(wanted); });
    }

    Digest column(Bytes row, Bytes name) override {
        const Key cell(row, name);
        Digest digest;
        if (seek(cell) && without_version(view(key)) == cell) digest.add(view(value));
        return digest;
    }

    Digest scan(Bytes start, uint64_t limit) override {
        return newest(start, [&](Bytes cell, Bytes last) {
            return last.starts_with(row_of(cell)) || limit-- > 0;
        });
    }
};

class Lmdb : public Store {
    Setup setup;
    MDB_env *env;

public:
    explicit Lmdb(const Setup &wanted) : setup(wanted) {
        must(mdb_env_create(&env));
        must(mdb_env_set_mapsize(env, std::size_t(1) << 35));
        const unsigned flags = MDB_NOSYNC | MDB_WRITEMAP | MDB_NOMEMINIT | MDB_NOTLS;
        must(mdb_env_open(env, setup.folder.c_str(), flags, 0600));
    }
    ~Lmdb() override { mdb_env_close(env); }

    void put_batch(std::span<const Row> rows, int64_t) override {
        const Cursor cursor(env, 0);
        each_entry(rows, [&](Bytes cell, Bytes bytes) {
            MDB_val key = lend(cell), value = lend(bytes);
            must(mdb_cursor_put(cursor.handle, &key, &value,
                                setup.shape.sequential ? MDB_APPEND : 0));
        });
        must(mdb_txn_commit(cursor.transaction));
    }

    void compact() override {
        const TemporaryFolder copy;
        must(mdb_env_copy2(env, copy.path.c_str(), MDB_CP_COMPACT));
        std::filesystem::rename(copy.path / "data.mdb", setup.folder / "data.mdb");
    }

    std::unique_ptr<Reader> reader() override { return std::make_unique<LmdbReader>(env); }
};

}  // namespace

Kind lmdb_kind() {
    std::ostringstream version;
    version << MDB_VERSION_MAJOR << '.' << MDB_VERSION_MINOR << '.' << MDB_VERSION_PATCH;
    return {"lmdb", version.str(), open_as<Lmdb>};
}
