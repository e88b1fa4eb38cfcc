// YCSB's core workloads, and the six tests of the Bigtable paper.
#pragma once

#include <atomic>
#include <cmath>
#include <functional>

#include "client.hpp"

// One client thread.
struct User : Client {
    using Client::Client;
    // The rows it has inserted, oldest first. Only these are sure to have been acknowledged.
    std::vector<uint64_t> inserted;
    // Its place in a sequential test.
    uint64_t position = random.next() >> 1;
};

struct Workload {
    std::string name;
    const char *unit;
    // Makes one operation's calls, and returns how many units they count as.
    std::function<std::size_t(User &)> operation;
};

// Ranks with YCSB's skew: the chance of rank r goes as 1 / (r + 1) ^ 0.99.
class Zipfian {
    std::vector<double> cumulative;

public:
    explicit Zipfian(std::size_t count) {
        for (double rank = 1, sum = 0; rank <= double(count); rank++) {
            cumulative.push_back(sum += std::pow(rank, -0.99));
        }
    }

    std::size_t draw(Random &random) const {
        const double point = double(random.next() >> 11) * 0x1p-53 * cumulative.back();
        return std::size_t(std::ranges::lower_bound(cumulative, point) - cumulative.begin());
    }
};

// Rows of ten 100-byte fields under hashed keys. A read takes every field, and an update writes
// one.
class Ycsb {
    using Step = void (Ycsb::*)(User &);
    const Zipfian skew;
    std::atomic<uint64_t> unused;

    std::string popular(User &user) const { return table.key(skew.draw(user.random)); }
    void change(User &user, Bytes key) {
        user.put(table, key, user.random.below(table.columns), 1);
    }

    void read(User &user) { user.get(table, popular(user)); }
    void update(User &user) { change(user, popular(user)); }

    void insert(User &user) {
        user.inserted.push_back(unused++);
        user.put(table, table.key(user.inserted.back()), 0, table.columns);
    }

    void read_latest(User &user) {
        const std::size_t age = skew.draw(user.random), own = user.inserted.size();
        user.get(table, table.key(age < own ? user.inserted[own - 1 - age]
                                            : table.rows - 1 - (age - own)));
    }

    void scan(User &user) {
        user.scan(table, scramble(skew.draw(user.random) + 1) % table.rows,
                  1 + user.random.below(100));
    }

    void read_modify_write(User &user) {
        const std::string key = popular(user);
        user.get(table, key);
        change(user, key);
    }

    Workload mix(const std::string &letter, uint64_t percent, Step usual, Step other) {
        return {"ycsb_" + letter, "ops/s", [=, this](User &user) {
                    (this->*(user.random.below(100) < percent ? usual : other))(user);
                    return std::size_t(1);
                }};
    }

public:
    const Table table;

    explicit Ycsb(std::size_t rows)
        : skew(rows), unused(rows), table("ycsb", rows, 10, 100, false) {}

    // In YCSB's own order, which leaves the two that insert for last.
    std::vector<Workload> workloads() {
        return {mix("a", 50, &Ycsb::read, &Ycsb::update),
                mix("b", 95, &Ycsb::read, &Ycsb::update),
                mix("c", 100, &Ycsb::read, &Ycsb::read),
                mix("f", 50, &Ycsb::read, &Ycsb::read_modify_write),
                mix("d", 95, &Ycsb::read_latest, &Ycsb::insert),
                mix("e", 95, &Ycsb::scan, &Ycsb::insert)};
    }
};

// Rows of one 1,000-byte value under ascending keys.
struct Bigtable {
    static constexpr std::size_t SCAN_ROWS = 100;
    const Table large, small;

    explicit Bigtable(std::size_t rows)
        : large("large", rows, 1, 1000, true), small("small", rows / 20, 1, 1000, true, true) {}

    static std::string next(const Table &table, User &user) {
        return table.key(user.position++ % table.rows);
    }
    static std::string any(const Table &table, User &user) {
        return table.key(user.random.below(table.rows));
    }

    std::vector<Workload> writes() const {
        return {{"sequential_write", "ops/s",
                 [this](User &user) { return user.put(large, next(large, user), 0, 1), 1; }},
                {"random_write", "ops/s",
                 [this](User &user) { return user.put(large, any(large, user), 0, 1), 1; }}};
    }

    std::vector<Workload> reads() const {
        return {{"random_read_memory", "ops/s",
                 [this](User &user) { return user.get(small, any(small, user)), 1; }},
                {"random_read_disk", "ops/s",
                 [this](User &user) { return user.get(large, any(large, user)), 1; }},
                {"sequential_read", "ops/s",
                 [this](User &user) { return user.get(large, next(large, user)), 1; }},
                {"scan", "rows/s", [this](User &user) {
                     return user.scan(large, (user.position += SCAN_ROWS) % large.rows, SCAN_ROWS);
                 }}};
    }
};
