// Errors, handles and views, which the rest of widerow.hpp is made of.

#ifndef WIDEROW_BASE_HPP
#define WIDEROW_BASE_HPP

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../widerow.h"

namespace widerow {

/// What every failed call throws. what() names the cause and the way out.
class Error : public std::runtime_error {
public:
    Error(widerow_status status, const char *message)
        : std::runtime_error(message), status_(status) {}

    widerow_status status() const noexcept { return status_; }
    /// The status's name, such as "TableNotFound".
    const char *kind() const noexcept { return widerow_status_name(status_); }

private:
    widerow_status status_;
};

/// Settings by name, such as {{"max_versions", "5"}}.
using Settings = std::vector<std::pair<std::string, std::string>>;

inline std::string_view view(widerow_bytes bytes) noexcept { return {bytes.data, bytes.size}; }
inline widerow_bytes bytes(std::string_view text) noexcept { return {text.data(), text.size()}; }

/// An argument that is a braced list or any contiguous container of T. It copies nothing.
template <class T> class Span {
public:
    Span(const T *data, std::size_t size) noexcept : data_(data), size_(size) {}
    Span(std::initializer_list<T> list) noexcept : Span(list.begin(), list.size()) {}
    template <class Container, class = decltype(std::data(std::declval<const Container &>()))>
    Span(const Container &items) noexcept : Span(std::data(items), std::size(items)) {}

    const T *begin() const noexcept { return data_; }
    const T *end() const noexcept { return data_ + size_; }
    std::size_t size() const noexcept { return size_; }

private:
    const T *data_;
    std::size_t size_;
};

namespace detail {

inline void check(widerow_status status) {
    if (status != WIDEROW_OK) throw Error(status, widerow_last_error());
}

/// Makes a call whose last argument is its answer.
template <class T, class Call, class... Arguments> T answer(Call call, Arguments... arguments) {
    T out;
    check(call(arguments..., &out));
    return out;
}

/// C would stop at a NUL, and so act on another name.
inline const char *c_str(const std::string &text) {
    if (text.find('\0') != std::string::npos) {
        throw Error(WIDEROW_INVALID_ARGUMENT, "a name or setting must not hold a NUL byte");
    }
    return text.c_str();
}

inline std::vector<widerow_setting> c_settings(const Settings &settings) {
    std::vector<widerow_setting> all;
    for (const auto &[name, value] : settings) all.push_back({c_str(name), c_str(value)});
    return all;
}

/// Owns a C handle. Once moved from it holds NULL, so its calls throw.
template <class T, void (*Free)(T *)> class Handle {
public:
    /// Takes over a handle from the C API.
    explicit Handle(T *handle) noexcept : handle_(handle) {}

    /// The handle, for the C API. This object still owns it.
    T *handle() noexcept { return handle_.get(); }
    const T *handle() const noexcept { return handle_.get(); }

protected:
    template <class Call, class... Arguments> void run(Call function, Arguments... rest) const {
        check(function(handle(), rest...));
    }
    template <class Answer, class Call, class... Arguments>
    Answer call(Call function, Arguments... rest) const {
        return answer<Answer>(function, handle(), rest...);
    }

private:
    struct Deleter {
        void operator()(T *handle) const noexcept { Free(handle); }
    };
    std::unique_ptr<T, Deleter> handle_;
};

} // namespace detail

/// The memory that answers point into. Reading into the same one again allocates nothing, and ends
/// the life of what it held.
class Result : public detail::Handle<widerow_result, widerow_result_free> {
public:
    Result() : Handle(detail::answer<widerow_result *>(widerow_result_new)) {}
};

/// An answer, together with the memory that it points into.
template <class T> class Owned : public T {
public:
    Owned(T answer, Result result) : T(std::move(answer)), result_(std::move(result)) {}

private:
    Result result_;
};

/// A list of one of widerow.h's `_info` structs.
template <class T> using List = Owned<std::vector<T>>;

namespace detail {

template <class Read> auto owned(Read read) {
    Result result;
    auto answer = read(result);
    return Owned<decltype(answer)>(std::move(answer), std::move(result));
}

template <class T, class Call, class Subject> List<T> list(Call call, const Subject *subject) {
    return owned([&](Result &result) {
        const T *first;
        std::size_t count;
        check(call(subject, result.handle(), &first, &count));
        return std::vector<T>(first, first + count);
    });
}

} // namespace detail

/// Stops the long calls of the handles that carry it; see Table::with_cancel.
class Cancel : public detail::Handle<widerow_cancel, widerow_cancel_free> {
public:
    Cancel() : Handle(detail::answer<widerow_cancel *>(widerow_cancel_new)) {}

    void trigger() const { run(widerow_cancel_trigger); }
};

} // namespace widerow

#endif
