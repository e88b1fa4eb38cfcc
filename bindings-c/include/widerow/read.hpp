// What reads take, and what they return.

#ifndef WIDEROW_READ_HPP
#define WIDEROW_READ_HPP

#include "base.hpp"

namespace widerow {

/// One version of one column. It is a view, and lasts as long as its row.
class Cell {
public:
    explicit Cell(const widerow_cell &cell) noexcept : cell_(cell) {}

    /// "family:qualifier".
    std::string_view column() const noexcept { return view(cell_.column); }
    std::string_view family() const { return column().substr(0, column().find(':')); }
    std::string_view qualifier() const { return column().substr(column().find(':') + 1); }
    std::string_view value() const noexcept { return view(cell_.value); }
    std::int64_t timestamp() const noexcept { return cell_.timestamp; }
    /// The value read as a counter.
    std::int64_t counter() const {
        return detail::answer<std::int64_t>(widerow_decode_counter, cell_.value);
    }

private:
    widerow_cell cell_;
};

/// A view of a row's cells, by family, then qualifier, then newest first. An absent row is false.
class Row {
public:
    class iterator {
    public:
        using iterator_category = std::input_iterator_tag;
        using value_type = Cell;
        using difference_type = std::ptrdiff_t;
        using pointer = void;
        using reference = Cell;

        explicit iterator(const widerow_cell *at = nullptr) noexcept : at_(at) {}
        Cell operator*() const noexcept { return Cell(*at_); }
        iterator &operator++() noexcept { return ++at_, *this; }
        iterator operator++(int) noexcept { return iterator(at_++); }
        bool operator==(iterator other) const noexcept { return at_ == other.at_; }
        bool operator!=(iterator other) const noexcept { return at_ != other.at_; }

    private:
        const widerow_cell *at_;
    };

    Row() noexcept : row_() {}
    explicit Row(const widerow_row &row) noexcept : row_(row) {}
    /// `Row row = table.get(key)` would point into memory that is gone; write `auto`.
    Row(Owned<Row> &&) = delete;
    Row &operator=(Owned<Row> &&) = delete;

    explicit operator bool() const noexcept { return row_.cell_count > 0; }
    std::string_view key() const noexcept { return view(row_.key); }
    std::size_t size() const noexcept { return row_.cell_count; }
    iterator begin() const noexcept { return iterator(row_.cells); }
    iterator end() const noexcept { return iterator(row_.cells + row_.cell_count); }
    Cell operator[](std::size_t index) const noexcept { return Cell(row_.cells[index]); }

    /// The newest cell of the column "family:qualifier".
    std::optional<Cell> cell(std::string_view column) const noexcept {
        const widerow_cell *found = widerow_row_find(&row_, bytes(column));
        return found ? std::optional(Cell(*found)) : std::nullopt;
    }
    /// The newest value of the column "family:qualifier".
    std::optional<std::string_view> value(std::string_view column) const noexcept {
        const auto found = cell(column);
        return found ? std::optional(found->value()) : std::nullopt;
    }

private:
    widerow_row row_;
};

/// Chooses the cells that a read returns. A new one chooses the newest version of every column.
class Query : public detail::Handle<widerow_query, widerow_query_free> {
public:
    Query() : Handle(detail::answer<widerow_query *>(widerow_query_new)) {}

    /// Adds the column "family:qualifier", or a whole family.
    Query &column(std::string_view name) { return set(widerow_query_add_column, bytes(name)); }
    Query &versions(std::uint32_t most) { return set(widerow_query_set_versions, most); }
    /// From `min` up to, but not including, `max`.
    Query &time_range(std::int64_t min, std::int64_t max) {
        return set(widerow_query_set_time_range, min, max);
    }
    Query &time_range(std::string_view family, std::int64_t min, std::int64_t max) {
        return set(widerow_query_add_family_time_range, bytes(family), min, max);
    }
    /// In HBase's filter language; see quote().
    Query &filter(std::string_view text) { return set(widerow_query_set_filter, bytes(text)); }
    Query &column_after(std::string_view name) {
        return set(widerow_query_set_column_after, bytes(name));
    }
    Query &column_limit(std::uint32_t most) { return set(widerow_query_set_column_limit, most); }
    Query &cache_blocks(bool cache) { return set(widerow_query_set_cache_blocks, cache); }
    Query &clear() { return set(widerow_query_clear); }

private:
    template <class Call, class... Arguments> Query &set(Call function, Arguments... arguments) {
        detail::check(function(handle(), arguments...));
        return *this;
    }
};

/// An argument that is a Query, or nothing for the default one.
class QueryRef {
public:
    QueryRef() noexcept = default;
    QueryRef(const Query &query) noexcept : handle(query.handle()) {}

    const widerow_query *handle = nullptr;
};

/// Any bytes as a quoted string of the filter language, so that users' text stays text.
inline std::string quote(std::string_view text) {
    Result result;
    return std::string(
        view(detail::answer<widerow_bytes>(widerow_filter_quote, bytes(text), result.handle())));
}

/// Which rows to scan or count. They satisfy every bound that is given.
class Scan {
public:
    /// The first key visited; in reverse, the highest.
    Scan &start(std::string_view key) { return start_ = key, *this; }
    /// The key that ends the scan, itself left out.
    Scan &stop(std::string_view key) { return stop_ = key, *this; }
    Scan &prefix(std::string_view key) { return prefix_ = key, *this; }
    /// Only rows past this key: give the last key of the page before.
    Scan &after(std::string_view key) { return after_ = key, *this; }
    /// Adds a range, from low to high in either direction. Keys must lie in one of those added.
    Scan &range(std::string_view start, std::string_view stop) {
        return ranges_.emplace_back(start, stop), *this;
    }
    /// Only rows whose newest value in the indexed column is `value`. A scan uses one index.
    Scan &lookup(std::string index, std::string_view value) {
        return lookup_ = {std::move(index), std::string(value), {}, {}, {}}, *this;
    }
    Scan &lookup_prefix(std::string index, std::string_view first) {
        return lookup_ = {std::move(index), {}, std::string(first), {}, {}}, *this;
    }
    Scan &lookup_range(std::string index, std::string_view low, std::string_view high) {
        return lookup_ = {std::move(index), {}, {}, std::string(low), std::string(high)}, *this;
    }
    /// The most rows to return; 0 for no limit.
    Scan &limit(std::uint64_t rows) { return limit_ = rows, *this; }
    Scan &page_size(std::size_t rows) { return page_size_ = rows, *this; }
    Scan &reverse(bool down = true) { return reverse_ = down, *this; }

private:
    friend class Table;

    struct Lookup {
        std::string index;
        std::optional<std::string> value;
        std::string prefix, start, stop;
    };

    template <class T, class Call>
    T run(Call call, const widerow_table *table, QueryRef query) const {
        std::vector<widerow_range> ranges;
        for (const auto &[start, stop] : ranges_) ranges.push_back({bytes(start), bytes(stop)});
        widerow_bytes value{};
        widerow_lookup by_index{};
        if (lookup_) {
            if (lookup_->value) value = bytes(*lookup_->value);
            by_index = {detail::c_str(lookup_->index), lookup_->value ? &value : nullptr,
                        bytes(lookup_->prefix), {bytes(lookup_->start), bytes(lookup_->stop)}};
        }
        const widerow_scan_options options{
            bytes(start_), bytes(stop_), bytes(prefix_), bytes(after_),
            ranges.empty() ? nullptr : ranges.data(), ranges.size(),
            lookup_ ? &by_index : nullptr, limit_, page_size_, reverse_};
        return detail::answer<T>(call, table, &options, query.handle);
    }

    std::string start_, stop_, prefix_, after_;
    std::vector<std::pair<std::string, std::string>> ranges_;
    std::optional<Lookup> lookup_;
    std::uint64_t limit_ = 0;
    std::size_t page_size_ = 0;
    bool reverse_ = false;
};

/// An open scan, for one range-for. Each row lasts until the next is read.
class Scanner : public detail::Handle<widerow_scanner, widerow_scanner_free> {
public:
    using Handle::Handle;

    class iterator {
    public:
        using iterator_category = std::input_iterator_tag;
        using value_type = Row;
        using difference_type = std::ptrdiff_t;
        using pointer = const Row *;
        using reference = const Row &;

        iterator() noexcept = default;
        explicit iterator(Scanner &scanner) : scanner_(&scanner), row_(scanner.next()) {}
        const Row &operator*() const noexcept { return row_; }
        const Row *operator->() const noexcept { return &row_; }
        iterator &operator++() { return row_ = scanner_->next(), *this; }
        void operator++(int) { ++*this; }
        bool operator==(const iterator &other) const noexcept { return !row_ == !other.row_; }
        bool operator!=(const iterator &other) const noexcept { return !(*this == other); }

    private:
        Scanner *scanner_ = nullptr;
        Row row_;
    };

    /// The next row, which is false at the end. After an error, calling again misses no row.
    Row next() { return Row(detail::answer<widerow_row>(widerow_scanner_next, handle())); }
    iterator begin() { return iterator(*this); }
    iterator end() noexcept { return {}; }
};

} // namespace widerow

#endif
