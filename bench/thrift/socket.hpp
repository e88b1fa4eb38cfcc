// Blocking TCP sockets, without Nagle's delay.
#pragma once

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <memory>

#include "../native/run.hpp"

class Socket {
public:
    const int descriptor;

    explicit Socket(int opened) : descriptor(opened) {
        require(descriptor >= 0, "cannot open a socket");
        const int on = 1;
        const timeval patience{60, 0};
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    }

    // Connects to "host:port", over IPv4.
    explicit Socket(const std::string &address) : Socket(socket(AF_INET, SOCK_STREAM, 0)) {
        const std::size_t colon = address.rfind(':');
        const std::string host = address.substr(0, colon), port = address.substr(colon + 1);
        addrinfo hints{}, *found;
        hints.ai_family = AF_INET, hints.ai_socktype = SOCK_STREAM;
        require(colon != address.npos && !getaddrinfo(host.c_str(), port.c_str(), &hints, &found),
                "cannot resolve " + address + " as host:port");
        const int failed = connect(descriptor, found->ai_addr, found->ai_addrlen);
        freeaddrinfo(found);
        require(!failed, "cannot connect to " + address);
    }

    Socket(const Socket &) = delete;
    ~Socket() { close(descriptor); }

    void send(Bytes bytes) const {
        while (!bytes.empty()) {
            const ssize_t sent = ::send(descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL);
            require(sent > 0, "the connection broke");
            bytes.remove_prefix(std::size_t(sent));
        }
    }

    // At least one byte, or none if the connection has ended.
    std::size_t receive(char *into, std::size_t room) const {
        return std::size_t(std::max<ssize_t>(0, recv(descriptor, into, room, 0)));
    }
};

// One incoming message. It never moves, so views of it last until it is cleared.
class Inbox {
    static constexpr std::size_t CAPACITY = 8 << 20;
    const std::unique_ptr<char[]> bytes{new char[CAPACITY]};
    std::size_t filled = 0;

public:
    void clear() { filled = 0; }
    std::size_t size() const { return filled; }
    const char *data() const { return bytes.get(); }

    // Reads until it holds `count` bytes. False if they cannot be had.
    bool fill(const Socket &socket, std::size_t count) {
        for (std::size_t got = 1; filled < count && got > 0; filled += got) {
            got = socket.receive(&bytes[filled], CAPACITY - filled);
        }
        return filled >= count;
    }
};
