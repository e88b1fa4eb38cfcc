// A `widerow serve` process on a free loopback port.
#pragma once

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "../native/run.hpp"

// The most that a process has had resident, on Linux.
inline double peak_megabytes(pid_t process) {
    std::ifstream status("/proc/" + std::to_string(process) + "/status");
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with("VmHWM:")) return std::stod(line.substr(6)) * 1024 / 1e6;
    }
    throw std::runtime_error("cannot read the memory of process " + std::to_string(process));
}

class Server {
    FILE *output;

public:
    pid_t process;
    std::string address;

    Server(const std::string &command, const Path &folder, std::size_t cache_bytes) {
        const std::string cache = std::to_string(cache_bytes);
        const char *arguments[] = {command.c_str(),
                                   "serve",
                                   folder.c_str(),
                                   "--thrift=127.0.0.1:0",
                                   "--http=off",
                                   "--durability=process",
                                   "--log=warn",
                                   "--cache-size",
                                   cache.c_str(),
                                   nullptr};
        int ends[2];
        require(pipe(ends) == 0, "cannot make a pipe");
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        const int failed = posix_spawnp(&process, arguments[0], &actions, nullptr,
                                        const_cast<char **>(arguments), environ);
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
        output = fdopen(ends[0], "r");
        char found[64];
        require(!failed && std::fscanf(output, "listening on thrift://%63s", found) == 1,
                "cannot start " + command);
        address = found;
    }
    Server(const Server &) = delete;
    ~Server() {
        kill(process, SIGTERM);
        waitpid(process, nullptr, 0);
        std::fclose(output);
    }
};
