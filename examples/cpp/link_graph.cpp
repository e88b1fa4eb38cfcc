// Stores a link graph, and walks it breadth-first from one page.
//
//   c++ -std=c++17 link_graph.cpp $(pkg-config --cflags --libs widerow) -o link_graph
//   printf 'home docs\nhome blog\ndocs api\n' | ./link_graph graph home
//
// A page is a row, and each link is a column: "out:TARGET" in the source's row and "in:SOURCE" in
// the target's. A page may have millions of links, and one request reads a whole level of the walk.

#include <algorithm>
#include <iostream>
#include <string>
#include <unordered_set>
#include <vector>

#include <widerow.hpp>

namespace {

void load(const widerow::Table &pages, std::istream &links) {
    auto batch = pages.batch(100'000);
    for (std::string from, to; links >> from >> to;) {
        batch.put(from, {{"out:" + to, ""}});
        batch.put(to, {{"in:" + from, ""}});
    }
    batch.send();
}

void walk(const widerow::Table &pages, const std::string &start) {
    widerow::Query outgoing;
    outgoing.column("out");
    std::unordered_set<std::string> seen{start};
    std::vector<std::string> level{start};
    for (int depth = 0; !level.empty(); ++depth) {
        std::cout << depth << ':';
        for (const auto &page : level) std::cout << ' ' << page;
        std::cout << '\n';

        std::vector<std::string> next;
        for (const auto &page : pages.get_many(level, outgoing)) {
            for (auto link : page) {
                auto [target, is_new] = seen.emplace(link.qualifier());
                if (is_new) next.push_back(*target);
            }
        }
        std::sort(next.begin(), next.end());
        level = std::move(next);
    }
}

void print_most_linked(const widerow::Table &pages) {
    std::string best;
    std::size_t most = 0;
    for (const auto &page : pages.scan({}, widerow::Query().column("in"))) {
        if (page.size() > most) {
            best = page.key();
            most = page.size();
        }
    }
    if (most > 0) std::cout << "most linked: " << best << " (" << most << ")\n";
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 3) {
        std::cerr << "usage: " << argv[0] << " TARGET START < LINKS\n";
        return 2;
    }
    try {
        const widerow::Settings latest{{"max_versions", "1"}};
        auto db = widerow::connect(argv[1]);
        auto pages = db.create_table(
            "pages", widerow::TableSpec().family("in", latest).family("out", latest).exist_ok());
        load(pages, std::cin);
        walk(pages, argv[2]);
        print_most_linked(pages);
    } catch (const widerow::Error &error) {
        std::cerr << error.kind() << ": " << error.what() << '\n';
        return 1;
    }
}
