// A closed-loop load generator for Thrift2: each thread has a connection and one call in flight.
// It times `widerow serve`, an echo of the same bytes and, with --gateway, Apache HBase.
#include <deque>
#include <future>
#include <latch>
#include <optional>
#include <utility>

#include "echo.hpp"
#include "server.hpp"
#include "workloads.hpp"

namespace {

constexpr std::size_t USUAL_CACHE_BYTES = 256 << 20;

struct Figures {
    double rate, p99_micros;
};

// Each thread calls `operation(thread)`, which returns the units it did, until the time is up.
template <class Operation>
Figures drive(std::size_t threads, double seconds, Operation operation) {
    std::latch ready{std::ptrdiff_t(threads)};
    std::vector<std::vector<double>> micros(threads);
    std::vector<std::future<double>> rates;
    for (std::size_t thread = 0; thread < threads; thread++) {
        rates.push_back(std::async(std::launch::async, [&, thread] {
            ready.arrive_and_wait();
            const double start = now();
            double last = start, done = 0;
            while (last - start < seconds) {
                done += double(operation(thread));
                const double before = std::exchange(last, now());
                micros[thread].push_back((last - before) * 1e6);
            }
            return done / (last - start);
        }));
    }
    double rate = 0;
    for (auto &each : rates) rate += each.get();
    std::vector<double> all;
    for (const auto &each : micros) all.insert(all.end(), each.begin(), each.end());
    return {rate, percentile(all, 0.99)};
}

class Run {
    const Options &options;
    const std::size_t threads = std::size_t(options.number("threads"));
    const double seconds = options.number("seconds");
    const TemporaryFolder folder;
    std::optional<Server> server;
    Results results;
    // The users of each server, widerow's first.
    std::deque<std::pair<std::string, std::deque<User>>> sides;

    std::deque<User> connect(const std::string &address) const {
        std::deque<User> users;
        for (std::size_t i = 0; i < threads; i++) users.emplace_back(address, i + 1);
        return users;
    }

    void record(const Workload &workload, const std::string &name, Figures figures) {
        results.add(workload.name, workload.unit, name, figures.rate);
        results.add(workload.name + " p99", "us", name, figures.p99_micros);
    }

    Figures time(const Workload &workload, std::deque<User> &users, double box) const {
        for (User &user : users) user.wire.exchanges.clear();
        return drive(threads, box, [&](std::size_t thread) {
            const std::size_t done = workload.operation(users[thread]);
            users[thread].wire.exchanges.back().operations = uint32_t(done);
            return done;
        });
    }

    // Repeats the exchanges that these users last made.
    Figures time_echo(const std::deque<User> &users) const {
        std::deque<Echo> echoes(threads);
        std::vector<std::size_t> made(threads);
        return drive(threads, seconds, [&](std::size_t thread) {
            const auto &exchanges = users[thread].wire.exchanges;
            for (;;) {
                const Exchange &sizes = exchanges[made[thread]++ % exchanges.size()];
                echoes[thread].exchange(sizes);
                if (sizes.operations) return sizes.operations;
            }
        });
    }

    void time(const std::vector<Workload> &workloads) {
        for (const Workload &workload : workloads) {
            if (!options.lists("only", workload.name)) continue;
            std::cerr << workload.name << "\n";
            for (auto &[name, users] : sides) time(workload, users, options.number("warm-up"));
            for (int repeat = 0; repeat < options.repeats(); repeat++) {
                for (auto &[name, users] : sides)
                    record(workload, name, time(workload, users, seconds));
                record(workload, "echo", time_echo(sides[0].second));
            }
        }
    }

    // It also checks that an update can be read back, which the workloads' races hide.
    void load(const Table &table) {
        for (auto &[name, users] : sides) {
            User &user = users[0];
            user.create(table);
            user.load(table);
            user.put(table, table.key(0), 0, 1);
            const uint64_t written = user.stamp;
            user.get(table, table.key(0));
            require(user.stamp == written, name + " lost an update");
            for (std::size_t rank = 0; rank < table.rows;) rank += user.scan(table, rank, 500);
        }
    }

    void drop(const Table &table) {
        for (auto &[name, users] : sides) users[0].drop(table);
    }

    // Times widerow from the start of its process to the first row, and leaves it running.
    void restart(const Table &table, std::size_t cache_bytes) {
        sides[0].second.clear();
        for (int repeat = 0; repeat < options.repeats(); repeat++) {
            server.reset();
            sync();
            const double start = now();
            server.emplace(options.text("widerow"), folder.path, cache_bytes);
            Client(server->address, 0).get(table, table.key(0));
            results.add("ready", "ms", "widerow", (now() - start) * 1000);
        }
        sides[0].second = connect(server->address);
    }

public:
    explicit Run(const Options &given) : options(given) {
        require(threads > 0 && seconds > 0, "--threads and --seconds must be positive");
        const std::string &gateway = options.text("gateway");
        server.emplace(options.text("widerow"), folder.path, USUAL_CACHE_BYTES);
        sides.emplace_back("widerow", connect(server->address));
        if (!gateway.empty()) sides.emplace_back("hbase", connect(gateway));
    }

    void all() {
        const std::size_t rows = options.rows(200'000);
        Ycsb ycsb(rows);
        load(ycsb.table);
        time(ycsb.workloads());
        results.add("memory", "MB", "widerow", peak_megabytes(server->process));
        if (sides.size() > 1 && !options.text("gateway-pids").empty()) {
            std::istringstream list(options.text("gateway-pids"));
            double sum = 0;
            for (std::string id; std::getline(list, id, ',');) sum += peak_megabytes(std::stoi(id));
            results.add("memory", "MB", sides[1].first, sum);
        }
        drop(ycsb.table);

        const Bigtable bigtable(rows);
        load(bigtable.large), load(bigtable.small);
        time(bigtable.writes());
        restart(bigtable.large, rows * bigtable.large.value_bytes / 10);
        time(bigtable.reads());
        drop(bigtable.large), drop(bigtable.small);

        std::map<std::string, std::string> about{{"rows", std::to_string(rows)},
                                                 {"threads", options.text("threads")}};
        results.save(options, "thrift", "loopback", about);
    }
};

}  // namespace

int main(int count, char **arguments) {
    return exit_status([&] {
        const Options options(count, arguments,
                              {{"widerow", "widerow"},
                               {"threads", "4"},
                               {"warm-up", "0.2"},
                               {"gateway", ""},
                               {"gateway-pids", ""}});
        Run(options).all();
    });
}
