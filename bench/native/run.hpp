// What the native harnesses share: options, the clock, random numbers and the file of results.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

using Bytes = std::string_view;
using Path = std::filesystem::path;

inline void require(bool holds, Bytes otherwise) {
    if (!holds) throw std::runtime_error(std::string(otherwise));
}

// In seconds.
inline double now() {
    const auto time = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(time).count();
}

inline double percentile(std::vector<double> figures, double fraction) {
    std::sort(figures.begin(), figures.end());
    return figures[std::size_t(fraction * double(figures.size() - 1))];
}

// A bijection: SplitMix64's finaliser.
inline uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

// Sixteen characters, which are in the order of the numbers only if `sequential`.
inline std::string row_key(uint64_t number, bool sequential) {
    char text[24];
    const unsigned long long shown = sequential ? number : scramble(number + 1);
    std::snprintf(text, sizeof text, sequential ? "%016llu" : "%016llx", shown);
    return text;
}

struct Random {
    uint64_t state;

    uint64_t next() { return scramble(state += 0x9E3779B97F4A7C15); }
    uint64_t below(uint64_t limit) { return next() % limit; }

    // Values that are half noise, then half zeros: they compress to about half.
    std::string values(std::size_t count, std::size_t size) {
        std::string bytes(count * size, '\0');
        for (std::size_t start = 0; start < bytes.size(); start += size) {
            for (std::size_t i = 0; i < size / 2; i++) bytes[start + i] = char(next());
        }
        return bytes;
    }
};

// Pairs of "--name value". `own` holds a program's own options, with their defaults.
class Options {
    std::map<std::string, std::string> values;

public:
    Options(int count, char **arguments, std::map<std::string, std::string> own) : values(own) {
        values.insert({{"size", "1"}, {"seconds", "0.5"}, {"repeats", "3"}, {"only", ""}});
        values.insert({"out", ".cache/bench/results"});
        std::string usage = "the options, with their defaults, are";
        for (const auto &[name, value] : values) usage += " --" + name + " '" + value + "'";
        for (int i = 1; i < count; i += 2) {
            const std::string flag = arguments[i];
            require(flag.starts_with("--") && values.contains(flag.substr(2)), usage);
            require(i + 1 < count, usage);
            values[flag.substr(2)] = arguments[i + 1];
        }
    }

    const std::string &text(const std::string &name) const { return values.at(name); }
    double number(const std::string &name) const { return std::stod(text(name)); }
    int repeats() const { return std::stoi(text("repeats")); }
    std::size_t rows(double full) const {
        return std::size_t(std::max(20.0, full * number("size")));
    }

    // Whether a comma-separated list has this item. An empty list has everything.
    bool lists(const std::string &name, const std::string &item) const {
        const std::string list = "," + text(name) + ",";
        return text(name).empty() || list.find("," + item + ",") != list.npos;
    }
};

// The format is described in bench/results.py. Names are the harness's own, and need no escapes.
class Results {
    std::ostringstream samples;

public:
    void add(Bytes workload, Bytes unit, Bytes store, double figure) {
        samples << (samples.tellp() > 0 ? ",\n" : "") << "[\"" << workload << "\", \"" << unit
                << "\", \"" << store << "\", " << figure << "]";
    }

    void save(const Options &options, const std::string &suite, const std::string &shape,
              const std::map<std::string, std::string> &about) const {
        const Path path = Path(options.text("out")) / (suite + "-" + shape + ".json");
        std::ofstream file(path);
        file << "{\"suite\": \"" << suite << "\", \"shape\": \"" << shape << "\", \"about\": {";
        for (const auto &[name, value] : about) file << '"' << name << "\": \"" << value << "\", ";
        file << "\"seconds\": " << options.number("seconds")
             << ", \"repeats\": " << options.repeats() << "}, \"samples\": [\n"
             << samples.str() << "]}" << std::endl;
        require(file.good(), "cannot write " + path.string());
    }
};

struct TemporaryFolder {
    Path path;

    TemporaryFolder() {
        std::string name = std::filesystem::temp_directory_path() / "widerow-bench-XXXXXX";
        require(mkdtemp(name.data()), "cannot make a temporary folder");
        path = name;
    }
    TemporaryFolder(const TemporaryFolder &) = delete;
    ~TemporaryFolder() { std::filesystem::remove_all(path); }
};

// The body of a main function.
template <class Body>
int exit_status(Body body) {
    try {
        body();
        return 0;
    } catch (const std::exception &error) {
        std::cerr << "error: " << error.what() << "\n";
        return 1;
    }
}
