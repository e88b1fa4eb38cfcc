// Scenarios that a careless or unlucky caller meets: misuse SCENARIO TARGET.

#include <pthread.h>
#include <stdatomic.h>

#include "expect.h"

static widerow_db *db;
static widerow_table *table;
static widerow_result *result;
static widerow_row row;

static void bad_input(void) {
    widerow_db *other = db;
    FAILS(INVALID_ARGUMENT, "thrift://", widerow_connect("localhost:9090", NULL, 0, &other));
    EXPECT(other == NULL);
    widerow_setting unknown = {"colour", "red"}, valueless = {"timeout", NULL};
    widerow_setting not_text = {"durability", "\xFF"};
    FAILS(INVALID_ARGUMENT, "colour", widerow_connect("memory:", &unknown, 1, &other));
    FAILS(INVALID_ARGUMENT, "value", widerow_connect("memory:", &valueless, 1, &other));
    FAILS(INVALID_ARGUMENT, "UTF-8", widerow_connect("memory:", &not_text, 1, &other));

    widerow_bytes null_data = {NULL, 3}, negative = {"a", (size_t)-1};
    FAILS(INVALID_ARGUMENT, "key must not be", widerow_get(table, null_data, NULL, result, &row));
    FAILS(INVALID_ARGUMENT, "negative", widerow_get(table, negative, NULL, result, &row));
    FAILS(INVALID_ARGUMENT, "result", widerow_get(table, S("a"), NULL, NULL, &row));
    FAILS(INVALID_ARGUMENT, "out", widerow_get(table, S("a"), NULL, result, NULL));
    FAILS(INVALID_ARGUMENT, "at least one byte", put(table, NULL, "1"));
    FAILS(INVALID_ARGUMENT, "entries", widerow_put(table, S("a"), NULL, 1));

    widerow_change changes[] = {{.column = S("f:x")}, {.kind = 99}};
    FAILS(INVALID_ARGUMENT, "99", widerow_mutate(table, S("a"), changes, 2));
    FAILS(INVALID_ARGUMENT, "done", widerow_submit(table, S("a"), changes, 1, NULL, NULL));
    widerow_outcome outcome;
    widerow_check no_op = {.column = S("f:x")}, both = {S("f:x"), "=", S(""), S("KeyOnlyFilter()")};
    FAILS(INVALID_ARGUMENT, "op",
          widerow_mutate_row(table, S("a"), &no_op, changes, 1, NULL, &outcome));
    FAILS(INVALID_ARGUMENT, "not both",
          widerow_mutate_row(table, S("a"), &both, changes, 1, NULL, &outcome));
    changes[1] = (widerow_change){.column = {"\0g:x", 4}};
    FAILS(FAMILY_NOT_FOUND, "it has", widerow_mutate(table, S("a"), changes, 2));

    uint64_t count;
    FAILS(INVALID_ARGUMENT, "ranges",
          widerow_count(table, &(widerow_scan_options){.range_count = 1}, NULL, &count));
    OK(widerow_count(table, NULL, NULL, &count));
    EXPECT(count == 0);
    EXPECT(strcmp(widerow_status_name(-1), "Unknown") == 0);
}

static void a_value_as_the_next_key(void) {
    char long_value[5000] = "";
    memset(long_value, 'v', sizeof long_value - 1);
    OK(put(table, "first", "second"));
    OK(put(table, "second", "third"));
    OK(put(table, "third", long_value));
    OK(widerow_get(table, S("first"), NULL, result, &row));
    OK(widerow_get(table, row.cells[0].value, NULL, result, &row));
    OK(widerow_get(table, row.cells[0].value, NULL, result, &row));
    EXPECT(equal(row.key, "third") && equal(row.cells[0].value, long_value));
}

static void use_after_close(void) {
    widerow_scanner *scanner;
    widerow_batch *batch;
    widerow_server *server;
    OK(put(table, "a", "1"));
    OK(put(table, "b", "2"));
    OK(widerow_get(table, S("a"), NULL, result, &row));
    OK(widerow_scan(table, NULL, NULL, &scanner));
    OK(widerow_batch_new(table, 0, &batch));
    OK(widerow_batch_put(batch, S("c"), &(widerow_entry){S("f:x"), S("3")}, 1));
    OK(widerow_close(db));
    OK(widerow_close(db));

    EXPECT(equal(row.cells[0].value, "1"));
    FAILS(CLOSED, "closed", widerow_get(table, S("a"), NULL, result, &row));
    FAILS(CLOSED, "closed", put(table, "a", "1"));
    FAILS(CLOSED, "closed", widerow_scanner_next(scanner, &row));
    FAILS(CLOSED, "closed", widerow_batch_send(batch));
    FAILS(CLOSED, "closed", widerow_disable_table(db, "t"));
    FAILS(CLOSED, "closed",
          widerow_serve(db, &(widerow_setting){"thrift", "127.0.0.1:0"}, 1, &server));
    widerow_scanner_free(scanner);
    widerow_batch_free(batch);
}

static void free_parents_first(void) {
    widerow_scanner *scanner;
    OK(put(table, "a", "1"));
    OK(widerow_scan(table, NULL, NULL, &scanner));
    widerow_db_free(db);
    widerow_table_free(table);
    db = NULL;
    table = NULL;
    OK(widerow_scanner_next(scanner, &row));
    EXPECT(equal(row.key, "a"));
    widerow_scanner_free(scanner);
}

static atomic_long acknowledged;

static void *add_until_closed(void *unused) {
    int64_t total;
    widerow_status status;
    while (!(status = widerow_increment(table, S("n"), S("f:n"), 1, &total))) acknowledged++;
    EXPECT(status == WIDEROW_CLOSED);
    return unused;
}

static void close_under_writers(void) {
    pthread_t writers[4];
    for (int i = 0; i < 4; i++) pthread_create(writers + i, NULL, add_until_closed, NULL);
    for (int64_t seen = 0; seen < 100;) OK(widerow_get_counter(table, S("n"), S("f:n"), &seen));
    OK(widerow_close(db));
    for (int i = 0; i < 4; i++) pthread_join(writers[i], NULL);
    printf("%ld\n", acknowledged);
}

static bool exiting_open;

static void add_one(void) {
    int64_t total;
    OK(widerow_increment(table, S("n"), S("f:n"), 1, &total));
    EXPECT(widerow_flush(NULL) == WIDEROW_INVALID_ARGUMENT && *widerow_last_error());
}

// Registered before the store opens, so it runs after the library's own exit handler.
static void add_at_exit(void) {
    if (exiting_open) add_one();
}

static void exit_without_close(void) {
    widerow_scanner *scanner;
    widerow_server *server;
    OK(widerow_set_counter(table, S("n"), S("f:n"), 40));
    add_one();
    OK(widerow_scan(table, NULL, NULL, &scanner));
    OK(widerow_serve(db, &(widerow_setting){"thrift", "127.0.0.1:0"}, 1, &server));
    exiting_open = true;
    exit(0);
}

static void print_counter(void) {
    int64_t total;
    OK(widerow_get_counter(table, S("n"), S("f:n"), &total));
    printf("%lld\n", (long long)total);
}

// A C program, unlike most others, dies of SIGPIPE unless the library avoids it.
static void server_goes_away(void) {
    widerow_server *server;
    widerow_db *client;
    uint16_t port;
    char address[64];
    OK(widerow_serve(db, &(widerow_setting){"thrift", "127.0.0.1:0"}, 1, &server));
    OK(widerow_server_thrift_port(server, &port));
    snprintf(address, sizeof address, "thrift://127.0.0.1:%d", port);
    OK(widerow_connect(address, &(widerow_setting){"timeout", "2"}, 1, &client));
    widerow_table *remote = open_table(client);
    OK(put(remote, "a", "1"));
    OK(widerow_get(table, S("a"), NULL, result, &row));
    EXPECT(equal(row.cells[0].value, "1"));

    widerow_server_free(server);
    static char large[1 << 20];
    widerow_entry entry = {S("f:x"), {large, sizeof large}};
    widerow_status status = widerow_put(remote, S("b"), &entry, 1);
    EXPECT(status == WIDEROW_UNAVAILABLE || status == WIDEROW_OUTCOME_UNKNOWN);
    widerow_table_free(remote);
    widerow_db_free(client);
}

int main(int argc, char **argv) {
#define SCENARIO(name) {#name, name}
    const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(bad_input),           SCENARIO(a_value_as_the_next_key),
        SCENARIO(use_after_close),     SCENARIO(free_parents_first),
        SCENARIO(close_under_writers), SCENARIO(exit_without_close),
        SCENARIO(print_counter),       SCENARIO(server_goes_away),
    };
    EXPECT(argc == 3);
    size_t chosen = 0;
    while (strcmp(scenarios[chosen].name, argv[1]) != 0) {
        EXPECT(++chosen < sizeof scenarios / sizeof *scenarios);
    }
    atexit(add_at_exit);
    OK(widerow_connect(argv[2], NULL, 0, &db));
    OK(widerow_result_new(&result));
    table = open_table(db);
    scenarios[chosen].run();
    widerow_db_free(db);
    widerow_table_free(table);
    widerow_result_free(result);
    return 0;
}
