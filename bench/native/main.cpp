// Times widerow's C interface. `--shape wide` and `--shape timeseries` are the shapes of
// bench/python, against every peer. `--shape cases` is the harder cases, beside RocksDB.
#include "contest.hpp"

namespace {

std::map<std::string, std::string> versions(const std::vector<Kind> &kinds) {
    std::map<std::string, std::string> about;
    for (const Kind &kind : kinds) about[kind.name] = kind.version;
    return about;
}

Shape wide(const Options &options) { return {options.rows(200'000), 10, 100}; }

void usual(const Options &options, const std::string &name, const Shape &shape) {
    std::vector<Kind> kinds{widerow_kind(), rocksdb_kind(), lmdb_kind(), pigeonhole_kind()};
    std::erase_if(kinds, [&](const Kind &kind) { return !options.lists("stores", kind.name); });
    Results results;
    Contest contest(options, results, "", kinds, shape);
    contest.load(options.lists("only", "load"));
    for (const Read &read : {GET_ROW, GET_COLUMN, SCAN_50, SCAN_ALL}) {
        if (options.lists("only", read.name)) contest.time({read});
    }
    auto about = versions(kinds);
    about["rows"] = std::to_string(shape.rows);
    results.save(options, "c", name, about);
}

void cases(const Options &options) {
    const std::vector<Kind> kinds{widerow_kind(), rocksdb_kind()};
    Results results;
    const auto run = [&](const char *name, const Shape &shape, auto steps,
                         std::size_t cache = 1 << 30) {
        if (options.lists("only", name))
            steps(Contest(options, results, name, kinds, shape, cache));
    };
    const Shape rows = wide(options);

    run("uncompacted", rows, [](Contest &&contest) {
        contest.load_without_compacting().time({GET_ROW, GET_COLUMN, SCAN_50, SCAN_ALL});
    });
    run(
        "small_cache", rows,
        [](Contest &&contest) {
            contest.load(false).time({GET_ROW, GET_COLUMN, SCAN_50, SCAN_ALL});
        },
        rows.rows * rows.columns * rows.value_bytes / 10);
    run("heavy_writes", rows,
        [](Contest &&contest) { contest.load(false).time_reads_under_writes(); });
    run("values_8B", {rows.rows, 10, 8}, [](Contest &&contest) {
        contest.load(true).time({GET_ROW, GET_COLUMN, SCAN_50, SCAN_ALL});
    });
    run("values_1MB", {options.rows(200), 1, 1'000'000},
        [](Contest &&contest) { contest.load(true).time({GET_ROW, SCAN_ALL}); });
    const Shape sparse{
        .rows = options.rows(20'000), .columns = 100, .value_bytes = 20, .unique_names = true};
    run("sparse_100", sparse, [](Contest &&contest) {
        contest.load(true).time({GET_ROW, GET_COLUMN, SCAN_50, SCAN_ALL});
    });
    const Shape versioned{
        .rows = options.rows(5'000), .columns = 3, .value_bytes = 100, .versions = 100};
    run("versions_100", versioned, [](Contest &&contest) {
        contest.load(true).time({GET_ROW, GET_COLUMN, GET_VERSIONS, SCAN_50});
    });
    const Shape families{.rows = rows.rows, .columns = 12, .value_bytes = 100, .families = 4};
    run("families_4", families, [](Contest &&contest) {
        contest.load(true).time({GET_ROW, GET_FAMILY, GET_COLUMN, SCAN_50, SCAN_ALL});
    });
    run("scans", rows, [](Contest &&contest) {
        contest.load(false).time({REVERSE_50, REVERSE_ALL, FILTERED_ALL});
    });
    run("readers", rows, [](Contest &&contest) { contest.load(false).time_two_readers(); });

    auto about = versions(kinds);
    about["size"] = options.text("size");
    results.save(options, "wide", "cases", about);
}

}  // namespace

int main(int count, char **arguments) {
    return exit_status([&] {
        const Options options(count, arguments, {{"shape", "wide"}, {"stores", ""}});
        const std::string &shape = options.text("shape");
        if (shape == "wide") return usual(options, shape, wide(options));
        if (shape == "timeseries") return usual(options, shape, {options.rows(1e6), 3, 8, true});
        require(shape == "cases", "--shape is wide, timeseries or cases");
        cases(options);
    });
}
