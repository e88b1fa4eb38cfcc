// The rows to load, and the digests that a store's answers must have.
#pragma once

#include <cstring>
#include <span>

#include "run.hpp"

constexpr std::size_t KEY_BYTES = 16;

// Depends on every byte of every value, so a store must really deliver them all.
struct Digest {
    uint64_t cells = 0, sum = 0;

    void add(Bytes value) {
        uint64_t total = 0, word;
        std::size_t i = 0;
        for (; i + 8 <= value.size(); i += 8) total += (std::memcpy(&word, &value[i], 8), word);
        for (; i < value.size(); i++) total += uint8_t(value[i]);
        *this += {1, total};
    }
    void operator+=(const Digest &other) { cells += other.cells, sum += other.sum; }
    bool operator==(const Digest &) const = default;
};

struct Cell {
    Bytes column, value;
};

struct Row {
    Bytes key;
    std::span<const Cell> cells;  // in the order of their columns
    Digest digest;
};

struct Shape {
    std::size_t rows, columns, value_bytes;
    bool sequential = false;
    // Columns are shared out among the families f, g, h and so on.
    std::size_t families = 1;
    // No two rows have a column name in common.
    bool unique_names = false;
    std::size_t versions = 1;
};

inline std::string family_name(std::size_t index) { return {char('f' + index)}; }

class Dataset {
    std::vector<std::string> names;
    std::string keys, values;
    std::vector<Cell> cells;

    void name_columns(std::size_t count, Random &random) {
        for (std::size_t i = 0; i < count; i++) {
            const std::size_t place = i % shape.columns;
            names.push_back(family_name(place * shape.families / shape.columns) + ":" +
                            (shape.unique_names ? row_key(random.next(), false).substr(4)
                                                : "c" + row_key(place, true).substr(14)));
            if (place + 1 == shape.columns) std::sort(names.end() - place - 1, names.end());
        }
    }

public:
    const Shape shape;
    std::vector<Row> rows, ordered;

    explicit Dataset(const Shape &wanted) : shape(wanted) {
        Random random{1};
        const std::size_t count = shape.rows * shape.columns;
        name_columns(shape.unique_names ? count : shape.columns, random);
        values = random.values(count, shape.value_bytes);
        for (std::size_t i = 0; i < count; i++) {
            const Bytes value = Bytes(values).substr(i * shape.value_bytes, shape.value_bytes);
            cells.push_back({names[i % names.size()], value});
        }
        for (std::size_t i = 0; i < shape.rows; i++) keys += row_key(i, shape.sequential);
        for (std::size_t i = 0; i < shape.rows; i++) {
            Row row{Bytes(keys).substr(i * KEY_BYTES, KEY_BYTES),
                    std::span(cells).subspan(i * shape.columns, shape.columns),
                    {}};
            for (const Cell &cell : row.cells) row.digest.add(cell.value);
            rows.push_back(row);
        }
        ordered = rows;
        std::ranges::sort(ordered, {}, &Row::key);
    }
    Dataset(const Dataset &) = delete;

    // A row as it was `age` versions ago, which is with another row's values.
    Row older(std::size_t index, std::size_t age) const {
        Row row = rows[(index + age) % rows.size()];
        row.key = rows[index].key;
        return row;
    }
};
