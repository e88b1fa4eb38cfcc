// Several stores with the same data, which take turns at each measurement.
#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "reads.hpp"

class Contest {
    const Options &options;
    Results &results;
    const std::string label;
    const std::vector<Kind> kinds;
    const Dataset data;
    const std::size_t cache_bytes;
    const double seconds = options.number("seconds");
    const TemporaryFolder root;
    std::vector<std::unique_ptr<Store>> stores;
    Random random{2};

    std::unique_ptr<Store> open(const Kind &kind) const {
        std::filesystem::create_directory(root.path / kind.name);
        return kind.open({root.path / kind.name, data.shape, cache_bytes});
    }

    void record(const std::string &workload, Bytes unit, const Kind &kind, double figure) {
        results.add(label.empty() ? workload : label + ": " + workload, unit, kind.name, figure);
    }

    // A thousand rows, or fewer if they are large.
    std::size_t batch_rows() const {
        const std::size_t row_bytes = data.shape.columns * data.shape.value_bytes;
        return std::clamp<std::size_t>((4 << 20) / row_bytes, 1, 1000);
    }

    void write(Store &store, std::span<const Row> rows, int64_t version) const {
        for (std::size_t i = 0; i < rows.size(); i += batch_rows()) {
            store.put_batch(rows.subspan(i, std::min(batch_rows(), rows.size() - i)), version);
        }
    }

    std::vector<Row> older_rows(std::size_t count, std::size_t age) const {
        std::vector<Row> rows;
        for (std::size_t i = 0; i < count; i++) rows.push_back(data.older(i, age));
        return rows;
    }

    // Rows a second, until the last batch is acknowledged.
    double fill(Store &store) const {
        const std::size_t versions = data.shape.versions;
        double spent = 0;
        for (std::size_t version = 1; version <= versions; version++) {
            const auto rows = older_rows(data.rows.size(), versions - version);
            const double start = now();
            write(store, rows, versions > 1 ? int64_t(version) : 0);
            spent += now() - start;
        }
        return double(data.rows.size() * versions) / spent;
    }

    std::vector<Question> pose(const Read &read) {
        const std::size_t count = std::min<std::size_t>(data.rows.size() * 4, 200'000);
        std::vector<Question> questions{read.pose(data, random)};
        while (!read.is_whole_table && questions.size() < count) {
            questions.push_back(read.pose(data, random));
        }
        return questions;
    }

    static void ask(const Kind &kind, Reader &reader, const Read &read, const Question &question) {
        if (read.ask(reader, question) != question.answer) {
            throw std::runtime_error(kind.name + ": wrong answer from " + read.name);
        }
    }

    // Questions a second. The clock is read after ever longer runs of them, up to 64.
    double rate(std::size_t index, const Read &read, const std::vector<Question> &questions) const {
        const auto reader = stores[index]->reader();
        const double start = now();
        std::size_t done = 0, next = 0;
        do {
            for (std::size_t left = std::clamp<std::size_t>(done / 8, 1, 64); left > 0; left--) {
                ask(kinds[index], *reader, read, questions[next]);
                done++;
                if (++next == questions.size()) next = 0;
            }
        } while (now() - start < seconds);
        return double(done) / (now() - start);
    }

    // Checks every row, in order and by key, which also warms the caches.
    void check() const {
        for (std::size_t i = 0; i < stores.size(); i++) {
            const auto reader = stores[i]->reader();
            ask(kinds[i], *reader, SCAN_ALL, {data.rows[0], digest_of(data.rows)});
            for (const Row &row : data.ordered) ask(kinds[i], *reader, GET_ROW, {row, row.digest});
            require(reader->row(std::string(KEY_BYTES, '-')) == Digest{}, "found an absent row");
        }
    }

    // Writes new rows as fast as it can until told to stop: rows a second.
    double flood(Store &store, std::size_t first, const std::atomic<bool> &stop) const {
        const double start = now();
        std::vector<std::string> keys(batch_rows());
        std::vector<Row> rows(batch_rows());
        std::size_t done = 0;
        do {
            for (std::size_t i = 0; i < rows.size(); i++, done++) {
                rows[i] = data.rows[done % data.rows.size()];
                rows[i].key = keys[i] = row_key(first + done, false);
            }
            store.put_batch(rows, 0);
        } while (!stop);
        return double(done) / (now() - start);
    }

public:
    Contest(const Options &given, Results &into, std::string name, std::vector<Kind> entrants,
            const Shape &shape, std::size_t cache = 1 << 30)
        : options(given),
          results(into),
          label(name),
          kinds(entrants),
          data(shape),
          cache_bytes(cache) {
        if (!label.empty()) std::cerr << label << "\n";
    }

    // Loads, compacts and reopens each store. A timed load is repeated, and the last one kept.
    Contest &load(bool is_timed) {
        for (int left = is_timed ? options.repeats() : 1; left-- > 0;) {
            for (const Kind &kind : kinds) {
                auto store = open(kind);
                const double figure = fill(*store);
                if (is_timed) record("load", "rows/s", kind, figure);
                if (left == 0) store->compact();
                store.reset();
                if (left > 0) std::filesystem::remove_all(root.path / kind.name);
                sync();
            }
        }
        for (const Kind &kind : kinds) stores.push_back(open(kind));
        check();
        return *this;
    }

    // Loads over older values of half the rows, and leaves each store as that left it.
    Contest &load_without_compacting() {
        for (const Kind &kind : kinds) {
            stores.push_back(open(kind));
            write(*stores.back(), older_rows(data.rows.size() / 2, 1), 0);
            fill(*stores.back());
        }
        // One store's flushes should not run on the other's time.
        std::this_thread::sleep_for(std::chrono::seconds(1));
        sync();
        check();
        return *this;
    }

    Contest &time(std::initializer_list<Read> reads) {
        for (const Read &read : reads) {
            const double each = read.is_whole_table ? double(data.rows.size()) : 1;
            for (int repeat = 0; repeat < options.repeats(); repeat++) {
                const auto questions = pose(read);
                for (std::size_t i = 0; i < kinds.size(); i++) {
                    record(read.name, read.unit, kinds[i], each * rate(i, read, questions));
                }
            }
        }
        return *this;
    }

    void time_two_readers() {
        for (int repeat = 0; repeat < options.repeats(); repeat++) {
            const auto mine = pose(GET_ROW), yours = pose(GET_ROW);
            for (std::size_t i = 0; i < kinds.size(); i++) {
                const double alone = rate(i, GET_ROW, mine);
                auto other =
                    std::async(std::launch::async, [&] { return rate(i, GET_ROW, yours); });
                double together = rate(i, GET_ROW, mine);
                together += other.get();
                record("get_row, one thread", "ops/s", kinds[i], alone);
                record("get_row, two threads", "ops/s", kinds[i], together);
                record("gain", "x", kinds[i], together / alone);
            }
        }
    }

    // One long run for each store, so that it takes in flushes. It closes the stores.
    void time_reads_under_writes() {
        const auto questions = pose(GET_ROW);
        for (std::size_t i = 0; i < kinds.size(); i++) {
            std::atomic<bool> stop = false;
            auto writer = std::async(std::launch::async,
                                     [&] { return flood(*stores[i], data.rows.size(), stop); });
            std::vector<double> micros;
            const double start = now(), end = start + 4 * seconds * options.repeats();
            {
                // Stops the writer, after a wrong answer too.
                const std::shared_ptr<void> stopper(nullptr, [&](void *) { stop = true; });
                const auto reader = stores[i]->reader();
                do {
                    const double before = now();
                    reader->refresh();
                    ask(kinds[i], *reader, GET_ROW, questions[micros.size() % questions.size()]);
                    const double spent = now() - before;
                    micros.push_back(spent * 1e6);
                } while (now() < end);
            }
            record("get_row", "ops/s", kinds[i], double(micros.size()) / (now() - start));
            record("get_row p99.9", "us", kinds[i], percentile(micros, 0.999));
            record("writes", "rows/s", kinds[i], writer.get());
            stores[i].reset();
            sync();
        }
    }
};
