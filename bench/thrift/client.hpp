// The Thrift2 calls that the workloads make. Every value that comes back is checked.
#pragma once

#include <cstring>

#include "wire.hpp"

// A table's rows are numbered from 0. A value is an 8-byte stamp, then bytes that follow from the
// row, the column and the stamp, so it can be checked whichever writer was the last.
class Table {
    static constexpr std::size_t STAMP_BYTES = 8, SAMPLES = 8191;
    const std::string samples;

public:
    const std::string name;
    const std::size_t rows, columns, value_bytes;
    const bool sequential, in_memory;
    std::vector<std::string> qualifiers, sorted_keys;

    Table(std::string suffix, std::size_t count, std::size_t width, std::size_t size, bool ordered,
          bool resident = false)
        : samples(Random{1}.values(SAMPLES, size)),
          name("widerow_bench_" + std::to_string(getpid()) + "_" + suffix),
          rows(count),
          columns(width),
          value_bytes(size),
          sequential(ordered),
          in_memory(resident) {
        for (std::size_t i = 0; i < columns; i++) qualifiers.push_back("field" + std::to_string(i));
        for (std::size_t i = 0; i < rows; i++) sorted_keys.push_back(key(i));
        std::ranges::sort(sorted_keys);
    }

    std::string key(uint64_t number) const { return row_key(number, sequential); }

    Bytes after_stamp(Bytes key, std::size_t column, Bytes stamp) const {
        const std::hash<Bytes> hash;
        const std::size_t sample = (hash(key) + hash(stamp) + column) % SAMPLES;
        return Bytes(samples).substr(sample * value_bytes + STAMP_BYTES, value_bytes - STAMP_BYTES);
    }

    static Bytes stamp_of(Bytes value) { return value.substr(0, STAMP_BYTES); }
};

class Client {
    static constexpr Bytes FAMILY = "f";

    void write_put(const Table &table, Bytes key, std::size_t first, std::size_t count) {
        stamp = random.next();
        const Bytes head(reinterpret_cast<const char *>(&stamp), sizeof stamp);
        wire.bytes(1, key).structs(2, count);
        for (std::size_t column = first; column < first + count; column++) {
            wire.bytes(1, FAMILY).bytes(2, table.qualifiers[column]);
            wire.bytes(3, head, table.after_stamp(key, column, head)).end();
        }
        wire.end();
    }

    void read_cell(const Table &table, Bytes key, std::size_t column) {
        Bytes parts[4];
        wire.read_struct([&](int id) { return id <= 3 && (parts[id] = wire.read_bytes(), true); });
        const Bytes value = parts[3], head = Table::stamp_of(value);
        require(parts[1] == FAMILY && parts[2] == table.qualifiers.at(column) &&
                    value.substr(head.size()) == table.after_stamp(key, column, head),
                "wrong cell");
        if (column == 0) std::memcpy(&stamp, head.data(), sizeof stamp);
    }

    // Checks a whole row, and returns its key.
    Bytes read_row(const Table &table) {
        Bytes key;
        std::size_t cells = 0;
        wire.read_struct([&](int id) {
            if (id == 1) key = wire.read_bytes();
            if (id == 2) cells = wire.read_list();
            for (std::size_t i = 0; id == 2 && i < cells; i++) read_cell(table, key, i);
            return id <= 2;
        });
        require(cells == table.columns, "a row is absent or incomplete");
        return key;
    }

public:
    Wire wire;
    Random random;
    // That of the last put, or of the first column of the last row read.
    uint64_t stamp = 0;

    Client(const std::string &address, uint64_t seed) : wire(address), random{scramble(seed)} {}

    void create(const Table &table) {
        wire.call("createTable").field(1, STRUCT).field(1, STRUCT).bytes(2, table.name).end();
        wire.structs(2, 1).bytes(1, FAMILY).integer(10, 1).flag(20, table.in_memory).end().end();
        wire.finish();
    }

    void drop(const Table &table) {
        for (Bytes method : {"disableTable", "deleteTable"}) {
            wire.call(method).field(1, STRUCT).bytes(2, table.name).end().finish();
        }
    }

    void put(const Table &table, Bytes key, std::size_t first_column, std::size_t columns) {
        wire.call("put").bytes(1, table.name).field(2, STRUCT);
        write_put(table, key, first_column, columns);
        wire.finish();
    }

    void load(const Table &table) {
        for (std::size_t first = 0; first < table.rows; first += 500) {
            const std::size_t count = std::min<std::size_t>(500, table.rows - first);
            wire.call("putMultiple").bytes(1, table.name).structs(2, count);
            for (std::size_t i = 0; i < count; i++) {
                write_put(table, table.key(first + i), 0, table.columns);
            }
            wire.finish();
        }
    }

    void get(const Table &table, Bytes key) {
        Bytes found;
        wire.call("get").bytes(1, table.name).field(2, STRUCT).bytes(1, key).end();
        wire.finish([&] { found = read_row(table); });
        require(found == key, "wrong row");
    }

    // Scans from the loaded row of this rank, and returns the number of rows. Rows inserted since
    // the load may come between the loaded ones, but none of those may be left out.
    std::size_t scan(const Table &table, std::size_t rank, std::size_t limit) {
        const auto &loaded = table.sorted_keys;
        wire.call("getScannerResults").bytes(1, table.name).field(2, STRUCT);
        wire.bytes(1, loaded[rank]).integer(4, limit).integer(15, limit).end().integer(3, limit);
        std::size_t count = 0;
        wire.finish([&] {
            Bytes last;
            count = wire.read_list();
            for (std::size_t i = 0; i < count; i++) {
                const Bytes key = read_row(table);
                require(key > last && (i > 0 || key == loaded[rank]), "a scan is out of order");
                require(rank == loaded.size() || key <= loaded[rank], "a scan left a row out");
                if (rank < loaded.size() && key == loaded[rank]) rank++;
                last = key;
            }
        });
        require(count == limit || (count < limit && rank == loaded.size()), "wrong number of rows");
        return count;
    }
};
