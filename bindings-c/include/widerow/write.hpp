// What writes take, and what they return. Entries, changes and checks view the bytes they are given.

#ifndef WIDEROW_WRITE_HPP
#define WIDEROW_WRITE_HPP

#include "read.hpp"

namespace widerow {

/// A column, "family:qualifier", and a value for it.
struct Entry : widerow_entry {
    Entry(std::string_view name, std::string_view data) noexcept
        : widerow_entry{bytes(name), bytes(data)} {}
};

/// One change to a row.
struct Change : widerow_change {
    static Change put(std::string_view name, std::string_view data) {
        return {WIDEROW_PUT, name, data};
    }
    /// Deletes a column, or a whole family if `name` has no colon.
    static Change remove(std::string_view name) { return {WIDEROW_DELETE, name, {}}; }
    static Change remove_row() { return {WIDEROW_DELETE_ROW, {}, {}}; }
    /// Deletes the newest version of a column, or the one named by at().
    static Change remove_version(std::string_view name) {
        return {WIDEROW_DELETE_VERSION, name, {}};
    }
    static Change increment(std::string_view name, std::int64_t by = 1) {
        return {WIDEROW_INCREMENT, name, {}, by};
    }
    static Change append(std::string_view name, std::string_view data) {
        return {WIDEROW_APPEND, name, data};
    }

    /// The timestamp that a put gets, or the newest that a delete removes.
    Change at(std::int64_t time) const {
        Change change = *this;
        change.has_timestamp = true;
        change.timestamp = time;
        return change;
    }
    /// Gives the written cell a time to live of its own.
    Change expiring(std::uint64_t milliseconds) const {
        Change change = *this;
        change.ttl = milliseconds;
        return change;
    }

private:
    Change(std::uint32_t what, std::string_view name, std::string_view data, std::int64_t by = 0)
        : widerow_change{what, false, bytes(name), bytes(data), 0, by, 0} {}
};

// Arrays of these are passed as arrays of their bases.
static_assert(sizeof(Entry) == sizeof(widerow_entry) && sizeof(Change) == sizeof(widerow_change));

/// A test of a row, made just before its changes and atomically with them.
struct Check : widerow_check {
    /// "The newest value of the column, `comparison`, `data`", with =, !=, <, <=, > or >=.
    static Check that(std::string_view name, const char *comparison, std::string_view data) {
        return {{bytes(name), comparison, bytes(data), {}}};
    }
    static Check absent(std::string_view name) { return that(name, "=", {}); }
    static Check present(std::string_view name) { return that(name, "!=", {}); }
    /// The filter leaves some cell of the row.
    static Check passes(std::string_view text) { return {{{}, nullptr, {}, bytes(text)}}; }
};

/// What a mutation did. It is false if its check failed.
struct Outcome {
    bool applied;
    /// The new cells of the columns that were incremented or appended to.
    Row row;

    explicit operator bool() const noexcept { return applied; }
};

/// Changes to any number of rows; each row's are atomic. What is not sent is discarded.
class Batch : public detail::Handle<widerow_batch, widerow_batch_free> {
public:
    using Handle::Handle;

    void put(std::string_view key, Span<Entry> entries) {
        detail::check(widerow_batch_put(handle(), bytes(key), entries.begin(), entries.size()));
    }
    void remove(std::string_view key) { mutate(key, {Change::remove_row()}); }
    void mutate(std::string_view key, Span<Change> changes) {
        detail::check(widerow_batch_mutate(handle(), bytes(key), changes.begin(), changes.size()));
    }
    /// After an error, what is certainly unwritten is still waiting: send again, or clear it.
    void send() { detail::check(widerow_batch_send(handle())); }
    void clear() { detail::check(widerow_batch_clear(handle())); }
    /// The number of changes that are waiting.
    std::size_t size() const { return detail::answer<std::size_t>(widerow_batch_size, handle()); }
};

} // namespace widerow

#endif
