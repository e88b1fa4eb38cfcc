// Rows in a store of plain keys and values. A cell's key is row + column + NUL + inverted
// timestamp, so the newest version sorts first.
#pragma once

#include "data.hpp"

constexpr std::size_t SUFFIX_BYTES = 9;

inline Bytes row_of(Bytes entry) { return {entry.data(), KEY_BYTES}; }
inline Bytes without_version(Bytes entry) { return {entry.data(), entry.size() - SUFFIX_BYTES}; }

// A short key, built without allocating.
class Key {
    char bytes[64];
    std::size_t size = 0;

public:
    Key(Bytes first = "", Bytes second = "", Bytes third = "") {
        for (Bytes part : {first, second, third}) size += part.copy(bytes + size, part.size());
    }
    operator Bytes() const { return {bytes, size}; }
};

// Calls put(key, value) for each cell in key order, which is the order that stores insert quickest.
template <class Put>
void each_entry(std::span<const Row> rows, Put put) {
    const uint64_t age = ~uint64_t(std::chrono::system_clock::now().time_since_epoch().count());
    char suffix[SUFFIX_BYTES] = {};
    for (std::size_t i = 0; i < 8; i++) suffix[8 - i] = char(age >> 8 * i);
    std::vector<Row> sorted(rows.begin(), rows.end());
    if (!std::ranges::is_sorted(sorted, {}, &Row::key)) std::ranges::sort(sorted, {}, &Row::key);
    for (const Row &row : sorted) {
        for (const Cell &cell : row.cells) {
            put(Key(row.key, cell.column, {suffix, SUFFIX_BYTES}), cell.value);
        }
    }
}
