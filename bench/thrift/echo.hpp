// The floor: as many bytes each way over loopback, with nothing encoded, stored or checked.
#pragma once

#include <arpa/inet.h>

#include <cstring>
#include <thread>

#include "wire.hpp"

// One connection, with a thread at its far end. A request begins with its Exchange.
class Echo {
    std::unique_ptr<Socket> near;
    std::thread far;
    std::string request;
    Inbox reply;

    static void answer(int descriptor) {
        const Socket socket(descriptor);
        std::string filler;
        Exchange sizes;
        for (Inbox inbox; inbox.fill(socket, sizeof sizes); inbox.clear()) {
            std::memcpy(&sizes, inbox.data(), sizeof sizes);
            if (!inbox.fill(socket, sizes.sent)) return;
            if (filler.size() < sizes.received) filler.resize(sizes.received);
            socket.send({filler.data(), sizes.received});
        }
    }

public:
    Echo() {
        const Socket listener(socket(AF_INET, SOCK_STREAM, 0));
        sockaddr_in local{};
        local.sin_family = AF_INET, local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        socklen_t size = sizeof local;
        auto *address = reinterpret_cast<sockaddr *>(&local);
        require(!bind(listener.descriptor, address, size) && !listen(listener.descriptor, 1) &&
                    !getsockname(listener.descriptor, address, &size),
                "cannot listen on loopback");
        near = std::make_unique<Socket>("127.0.0.1:" + std::to_string(ntohs(local.sin_port)));
        far = std::thread(answer, accept(listener.descriptor, nullptr, nullptr));
    }
    ~Echo() {
        near.reset();
        far.join();
    }

    void exchange(const Exchange &sizes) {
        if (request.size() < sizes.sent) request.resize(sizes.sent);
        std::memcpy(request.data(), &sizes, sizeof sizes);
        near->send({request.data(), sizes.sent});
        reply.clear();
        require(reply.fill(*near, sizes.received), "the echo broke off");
    }
};
