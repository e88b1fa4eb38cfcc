// widerow, through its C interface.
#include <widerow.h>

#include "store.hpp"

namespace {

void must(widerow_status status) {
    if (status != WIDEROW_OK) throw std::runtime_error(widerow_last_error());
}

widerow_bytes lend(Bytes bytes) { return {bytes.data(), bytes.size()}; }

Digest digest_of(const widerow_row &row) {
    Digest digest;
    for (const auto &cell : std::span(row.cells, row.cell_count)) {
        digest.add({cell.value.data, cell.value.size});
    }
    return digest;
}

class WiderowReader : public Reader {
    const widerow_table *table;
    widerow_result *result;
    widerow_query *family, *versions, *filter;

    Digest get(Bytes key, const widerow_query *query) {
        widerow_row found;
        must(widerow_get(table, lend(key), query, result, &found));
        return digest_of(found);
    }

    Digest rows(Bytes start, uint64_t limit, bool reverse, const widerow_query *query) {
        widerow_scan_options options{};
        options.start = lend(start), options.limit = limit, options.reverse = reverse;
        widerow_scanner *scanner;
        must(widerow_scan(table, &options, query, &scanner));
        Digest digest;
        for (widerow_row found; must(widerow_scanner_next(scanner, &found)), found.cell_count;) {
            digest += digest_of(found);
        }
        widerow_scanner_free(scanner);
        return digest;
    }

public:
    explicit WiderowReader(const widerow_table *opened) : table(opened) {
        must(widerow_result_new(&result));
        for (auto query : {&family, &versions, &filter}) must(widerow_query_new(query));
        must(widerow_query_add_column(family, lend(family_name(0))));
        must(widerow_query_set_versions(versions, INT32_MAX));
    }
    ~WiderowReader() override {
        for (auto query : {family, versions, filter}) widerow_query_free(query);
        widerow_result_free(result);
    }

    Digest row(Bytes key) override { return get(key, nullptr); }
    Digest first_family(Bytes key) override { return get(key, family); }
    Digest all_versions(Bytes key) override { return get(key, versions); }
    Digest scan(Bytes start, uint64_t limit) override { return rows(start, limit, false, nullptr); }
    Digest reverse_scan(Bytes start, uint64_t limit) override {
        return rows(start, limit, true, nullptr);
    }

    Digest column(Bytes key, Bytes name) override {
        widerow_cell cell;
        must(widerow_get_cell(table, lend(key), lend(name), result, &cell));
        Digest digest;
        if (cell.value.data) digest.add({cell.value.data, cell.value.size});
        return digest;
    }

    Digest filtered_scan(char letter) override {
        const std::string test = "SingleColumnValueFilter('f', 'c00', =, 'binaryprefix:";
        must(widerow_query_set_filter(filter, lend(test + letter + "')")));
        return rows("", 0, false, filter);
    }
};

class Widerow : public Store {
    widerow_db *db;
    widerow_table *table;
    widerow_batch *batch;
    std::vector<widerow_entry> entries;

    void create_table(const Shape &shape) {
        const std::string versions = std::to_string(shape.versions);
        const widerow_setting setting{"max_versions", versions.c_str()};
        std::vector<std::string> names;
        std::vector<widerow_family> families;
        for (std::size_t i = 0; i < shape.families; i++) names.push_back(family_name(i));
        for (const auto &name : names) families.push_back({name.c_str(), &setting, 1, false});
        widerow_table_spec spec{};
        spec.families = families.data(), spec.family_count = families.size(), spec.exist_ok = true;
        must(widerow_create_table(db, "t", &spec));
    }

    void add(const Row &row) {
        entries.clear();
        for (const Cell &cell : row.cells) entries.push_back({lend(cell.column), lend(cell.value)});
        must(widerow_batch_put(batch, lend(row.key), entries.data(), entries.size()));
    }

    void add(const Row &row, int64_t version) {
        std::vector<widerow_change> changes;
        for (const Cell &cell : row.cells) {
            changes.push_back(
                {WIDEROW_PUT, true, lend(cell.column), lend(cell.value), version, 0, 0});
        }
        must(widerow_batch_mutate(batch, lend(row.key), changes.data(), changes.size()));
    }

public:
    explicit Widerow(const Setup &setup) {
        const std::string cache = std::to_string(setup.cache_bytes);
        const widerow_setting options[] = {{"durability", "process"},
                                           {"cache_size", cache.c_str()}};
        must(widerow_connect(setup.folder.c_str(), options, 2, &db));
        create_table(setup.shape);
        must(widerow_table_open(db, "t", &table));
        must(widerow_batch_new(table, 0, &batch));
    }
    ~Widerow() override {
        widerow_batch_free(batch);
        widerow_table_free(table);
        widerow_db_free(db);
    }

    void put_batch(std::span<const Row> rows, int64_t version) override {
        for (const Row &row : rows) version ? add(row, version) : add(row);
        must(widerow_batch_send(batch));
    }

    void compact() override {
        must(widerow_flush(table));
        must(widerow_compact(table, true));
    }

    std::unique_ptr<Reader> reader() override { return std::make_unique<WiderowReader>(table); }
};

}  // namespace

Kind widerow_kind() { return {"widerow", widerow_version(), open_as<Widerow>}; }
