// Thrift's binary protocol over the buffered transport, which is the default of HBase's gateway.
#pragma once

#include "socket.hpp"

enum Type : uint8_t {
    STOP = 0,
    BOOL = 2,
    I8,
    DOUBLE,
    I16 = 6,
    I32 = 8,
    I64 = 10,
    STRING,
    STRUCT,
    MAP,
    SET,
    LIST
};

// The sizes of one call, and the operations that it completed.
struct Exchange {
    uint32_t sent, received, operations;
};

class Wire {
    static constexpr uint64_t CALL = 0x80010001, REPLY = 0x80010002;
    const Socket socket;
    std::string out;
    Inbox in;
    std::size_t at = 0;

    Wire &number(uint64_t value, int width) {
        while (width-- > 0) out += char(value >> 8 * width);
        return *this;
    }

    Bytes take(std::size_t count) {
        require(in.fill(socket, at + count), "the server's reply broke off");
        return {in.data() + (at += count) - count, count};
    }

    uint64_t read_number(std::size_t width) {
        uint64_t value = 0;
        for (char byte : take(width)) value = value << 8 | uint8_t(byte);
        return value;
    }

    [[noreturn]] void fail() {
        std::string message = "the server refused a call";
        read_struct(
            [&](int id) { return id == 1 && (message += ": ", message += read_bytes(), true); });
        throw std::runtime_error(message);
    }

public:
    std::vector<Exchange> exchanges;

    explicit Wire(const std::string &address) : socket(address) {}

    Wire &call(Bytes method) {
        out.clear();
        number(CALL, 4).number(method.size(), 4).out += method;
        return number(0, 4);
    }
    Wire &field(int id, Type type) { return number(type, 1).number(uint64_t(id), 2); }
    Wire &flag(int id, bool value) { return field(id, BOOL).number(value, 1); }
    Wire &integer(int id, std::size_t value) { return field(id, I32).number(value, 4); }
    Wire &structs(int id, std::size_t count) {
        return field(id, LIST).number(STRUCT, 1).number(count, 4);
    }
    Wire &end() { return number(STOP, 1); }
    Wire &bytes(int id, Bytes first, Bytes rest = "") {
        field(id, STRING).number(first.size() + rest.size(), 4).out.append(first).append(rest);
        return *this;
    }

    // Sends the call, and runs `read_result` if the reply has a result.
    template <class Read>
    void finish(Read read_result) {
        socket.send(end().out);
        in.clear(), at = 0;
        const bool is_reply = read_number(4) == REPLY;
        read_bytes(), take(4);
        if (!is_reply) fail();
        read_struct([&](int id) { return id == 0 ? (read_result(), true) : (fail(), false); });
        exchanges.push_back({uint32_t(out.size()), uint32_t(at), 0});
    }
    void finish() {
        finish([] {});
    }

    Bytes read_bytes() { return take(read_number(4)); }
    std::size_t read_list() { return take(1), read_number(4); }

    // `read_field(id)` reads a field's value and returns true, or returns false to skip it.
    template <class Read>
    void read_struct(Read read_field) {
        while (const auto type = Type(read_number(1))) {
            if (!read_field(int(read_number(2)))) skip(type);
        }
    }

    // Results hold no other types.
    void skip(Type type) {
        require(type == BOOL || type == I8 || type == I32 || type == I64 || type == STRING,
                "the reply has a field of an unexpected type");
        type == STRING ? read_bytes() : take(type == I64 ? 8 : type == I32 ? 4 : 1);
    }
};
