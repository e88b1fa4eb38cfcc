// The reads that are timed, each with questions whose answers are known beforehand.
#pragma once

#include "store.hpp"

constexpr std::size_t SCAN_ROWS = 50;
constexpr char FILTER_LETTER = 'A';

// It holds its own key, as a caller would, so that asking misses no processor cache.
struct Question {
    char row[KEY_BYTES];
    Bytes column;
    Digest answer;

    Question(const Row &about, Digest wanted, Bytes name = "") : column(name), answer(wanted) {
        about.key.copy(row, KEY_BYTES);
    }
    Bytes key() const { return {row, KEY_BYTES}; }
};

struct Read {
    const char *name, *unit;
    Question (*pose)(const Dataset &, Random &);
    Digest (*ask)(Reader &, const Question &);
    // One question covers every row.
    bool is_whole_table = false;
};

inline const Row &any_row(const Dataset &data, Random &random) {
    return data.rows[random.below(data.rows.size())];
}

inline Digest digest_of(std::span<const Row> rows) {
    Digest digest;
    for (const Row &row : rows) digest += row.digest;
    return digest;
}

inline std::span<const Row> any_range(const Dataset &data, Random &random) {
    const auto rest = std::span(data.ordered).subspan(random.below(data.rows.size()));
    return rest.first(std::min(SCAN_ROWS, rest.size()));
}

inline const Read GET_ROW{
    "get_row", "ops/s",
    [](const Dataset &data, Random &random) {
        const Row &row = any_row(data, random);
        return Question(row, row.digest);
    },
    [](Reader &reader, const Question &question) { return reader.row(question.key()); }};

inline const Read GET_COLUMN{
    "get_column", "ops/s",
    [](const Dataset &data, Random &random) {
        const Row &row = any_row(data, random);
        const Cell &cell = row.cells[random.below(row.cells.size())];
        Digest digest;
        digest.add(cell.value);
        return Question(row, digest, cell.column);
    },
    [](Reader &reader, const Question &asked) { return reader.column(asked.key(), asked.column); }};

inline const Read GET_FAMILY{
    "get_family", "ops/s",
    [](const Dataset &data, Random &random) {
        const Row &row = any_row(data, random);
        Digest digest;
        for (const Cell &cell : row.cells.first(data.shape.columns / data.shape.families)) {
            digest.add(cell.value);
        }
        return Question(row, digest);
    },
    [](Reader &reader, const Question &question) { return reader.first_family(question.key()); }};

inline const Read GET_VERSIONS{
    "get_all_versions", "ops/s",
    [](const Dataset &data, Random &random) {
        const std::size_t index = random.below(data.rows.size());
        Digest digest;
        for (std::size_t age = 0; age < data.shape.versions; age++) {
            digest += data.older(index, age).digest;
        }
        return Question(data.rows[index], digest);
    },
    [](Reader &reader, const Question &question) { return reader.all_versions(question.key()); }};

inline const Read SCAN_50{
    "scan_50", "scans/s",
    [](const Dataset &data, Random &random) {
        const auto rows = any_range(data, random);
        return Question(rows.front(), digest_of(rows));
    },
    [](Reader &reader, const Question &asked) { return reader.scan(asked.key(), SCAN_ROWS); }};

inline const Read REVERSE_50{
    "reverse_50", "scans/s",
    [](const Dataset &data, Random &random) {
        const auto below = std::span(data.ordered).first(1 + random.below(data.rows.size()));
        const auto rows = below.last(std::min(SCAN_ROWS, below.size()));
        return Question(rows.back(), digest_of(rows));
    },
    [](Reader &reader, const Question &asked) {
        return reader.reverse_scan(asked.key(), SCAN_ROWS);
    }};

inline const Read SCAN_ALL{
    "scan_all", "rows/s",
    [](const Dataset &data, Random &) { return Question(data.rows[0], digest_of(data.rows)); },
    [](Reader &reader, const Question &) { return reader.scan("", UINT32_MAX); }, true};

inline const Read REVERSE_ALL{"reverse_all", "rows/s",
                              [](const Dataset &data, Random &) {
                                  return Question(data.ordered.back(), digest_of(data.rows));
                              },
                              [](Reader &reader, const Question &asked) {
                                  return reader.reverse_scan(asked.key(), UINT32_MAX);
                              },
                              true};

// One row in 256 passes. The rate counts the rows looked at.
inline const Read FILTERED_ALL{
    "filtered_all", "rows/s",
    [](const Dataset &data, Random &) {
        Digest digest;
        for (const Row &row : data.rows) {
            if (row.cells[0].value.starts_with(FILTER_LETTER)) digest += row.digest;
        }
        return Question(data.rows[0], digest);
    },
    [](Reader &reader, const Question &) { return reader.filtered_scan(FILTER_LETTER); }, true};
