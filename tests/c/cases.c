// Runs the commands of tests/cases from standard input on the target argv[1]. It prints each line
// and then that command's output, so a run that is right reproduces the file.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <widerow.h>

#define TRY(call) \
    do { \
        widerow_status status_ = (call); \
        if (status_ != WIDEROW_OK) return status_; \
    } while (0)

enum { MAX_WORDS = 64, MAX_LINE = 4096 };

static widerow_db *db;
static widerow_table *table;
static widerow_batch *batch;
static widerow_query *query;
static widerow_result *result;
static char name[MAX_LINE];

static char *words[MAX_WORDS];
static size_t word_count;
static bool timestamps;

static bool is(const char *word, const char *expected) { return strcmp(word, expected) == 0; }

// Ends `word` at `separator` and returns what followed, or NULL if there is none.
static char *cut(char *word, char separator) {
    char *at = strchr(word, separator);
    if (at) *at++ = '\0';
    return at;
}

// Decodes in place, so each word is decoded once.
static widerow_bytes decode(char *word) {
    size_t size = 0;
    for (const char *at = word; *at;) {
        bool escaped = *at == '\\';
        word[size++] = escaped ? (char)strtol((char[]){at[2], at[3], 0}, NULL, 16) : *at;
        at += escaped ? 4 : 1;
    }
    return (widerow_bytes){word, size};
}

static void print_bytes(char before, widerow_bytes bytes) {
    putchar(before);
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        printf(byte >= '!' && byte <= '~' && !strchr("\\=@,", byte) ? "%c" : "\\x%02X", byte);
    }
}

static void print_row(widerow_row row) {
    if (row.cell_count == 0) return;
    putchar('>');
    print_bytes(' ', row.key);
    for (const widerow_cell *cell = row.cells; cell < row.cells + row.cell_count; cell++) {
        print_bytes(' ', cell->column);
        if (timestamps) printf("@%" PRId64, cell->timestamp);
        print_bytes('=', cell->value);
    }
    putchar('\n');
}

static widerow_status define_table(bool create) {
    widerow_family families[MAX_WORDS] = {{0}};
    widerow_setting settings[MAX_WORDS];
    widerow_table_spec spec = {.families = families};
    for (size_t i = 1; i < word_count; i++) {
        settings[i] = (widerow_setting){words[i], cut(words[i], '=')};
        if (settings[i].value) {
            families[spec.family_count - 1].setting_count++;
        } else {
            families[spec.family_count++] = (widerow_family){words[i], settings + i + 1};
        }
    }
    return create ? widerow_create_table(db, name, &spec) : widerow_alter_table(db, name, &spec);
}

// Reads `[@TIMESTAMP] COLUMN[=VALUE] ...` from word `first` on, and returns how many changes it is.
static size_t read_changes(uint32_t kind, size_t first, widerow_change *changes) {
    widerow_change change = {.kind = kind};
    if (first < word_count && words[first][0] == '@') {
        change.has_timestamp = true;
        change.timestamp = atoll(words[first++] + 1);
    }
    if (first == word_count) {
        change.kind = WIDEROW_DELETE_ROW;
        changes[0] = change;
        return 1;
    }
    for (size_t i = first; i < word_count; i++) {
        char *value = cut(words[i], '=');
        change.column = decode(words[i]);
        if (value) change.value = decode(value);
        changes[i - first] = change;
    }
    return word_count - first;
}

static widerow_status mutate(uint32_t kind) {
    widerow_change changes[MAX_WORDS];
    size_t count = read_changes(kind, 2, changes);
    widerow_bytes key = decode(words[1]);
    if (batch) return widerow_batch_mutate(batch, key, changes, count);
    if (kind != WIDEROW_APPEND) return widerow_mutate(table, key, changes, count);
    widerow_outcome outcome;
    TRY(widerow_mutate_row(table, key, NULL, changes, count, result, &outcome));
    print_row(outcome.row);
    return WIDEROW_OK;
}

static widerow_status check_put(void) {
    widerow_change changes[MAX_WORDS];
    size_t count = read_changes(WIDEROW_PUT, 5, changes);
    widerow_check check = {.column = decode(words[2]), .op = words[3]};
    if (!is(words[4], "-")) check.value = decode(words[4]);
    widerow_outcome outcome;
    TRY(widerow_mutate_row(table, decode(words[1]), &check, changes, count, NULL, &outcome));
    puts(outcome.applied ? "> true" : "> false");
    return WIDEROW_OK;
}

static widerow_status read_option(char *option, widerow_scan_options *scan) {
    static widerow_range ranges[MAX_WORDS];
    char *value = cut(option, '=');
    if (is(option, "columns")) {
        for (char *rest; value; value = rest) {
            rest = cut(value, ',');
            TRY(widerow_query_add_column(query, decode(value)));
        }
    } else if (is(option, "time")) {
        char *max = cut(value, ',');
        return widerow_query_set_time_range(query, atoll(value), atoll(max));
    } else if (is(option, "range")) {
        char *stop = cut(value, ',');
        ranges[scan->range_count++] = (widerow_range){decode(value), decode(stop)};
        scan->ranges = ranges;
    } else if (is(option, "versions")) return widerow_query_set_versions(query, atoi(value));
    else if (is(option, "column-after")) return widerow_query_set_column_after(query, decode(value));
    else if (is(option, "column-limit")) return widerow_query_set_column_limit(query, atoi(value));
    else if (is(option, "filter")) return widerow_query_set_filter(query, widerow_str(value));
    else if (is(option, "timestamps")) timestamps = true;
    else if (is(option, "start")) scan->start = decode(value);
    else if (is(option, "stop")) scan->stop = decode(value);
    else if (is(option, "prefix")) scan->prefix = decode(value);
    else if (is(option, "after")) scan->after = decode(value);
    else if (is(option, "limit")) scan->limit = atoi(value);
    else if (is(option, "reverse")) scan->reverse = true;
    else printf("> unknown option %s\n", option);
    return WIDEROW_OK;
}

static widerow_status read_rows(const char *command) {
    widerow_scan_options scan = {0};
    widerow_row row;
    bool by_key = is(command, "get") || is(command, "exists");
    TRY(widerow_query_clear(query));
    for (size_t i = by_key ? 2 : 1; i < word_count; i++) TRY(read_option(words[i], &scan));
    if (is(command, "get")) {
        TRY(widerow_get(table, decode(words[1]), query, result, &row));
        print_row(row);
    } else if (is(command, "exists")) {
        bool exists;
        TRY(widerow_exists(table, decode(words[1]), query, &exists));
        puts(exists ? "> true" : "> false");
    } else if (is(command, "count")) {
        uint64_t count;
        TRY(widerow_count(table, &scan, query, &count));
        printf("> %" PRIu64 "\n", count);
    } else {
        widerow_scanner *scanner;
        widerow_status status;
        TRY(widerow_scan(table, &scan, query, &scanner));
        while (!(status = widerow_scanner_next(scanner, &row)) && row.cell_count) print_row(row);
        widerow_scanner_free(scanner);
        return status;
    }
    return WIDEROW_OK;
}

static widerow_status get_many(void) {
    widerow_bytes keys[MAX_WORDS];
    widerow_row rows[MAX_WORDS];
    for (size_t i = 1; i < word_count; i++) keys[i - 1] = decode(words[i]);
    TRY(widerow_get_many(table, keys, word_count - 1, NULL, result, rows));
    for (size_t i = 1; i < word_count; i++) print_row(rows[i - 1]);
    return WIDEROW_OK;
}

static widerow_status counter(bool increment) {
    int64_t value;
    widerow_bytes key = decode(words[1]), column = decode(words[2]);
    TRY(increment ? widerow_increment(table, key, column, atoll(words[3]), &value)
                  : widerow_get_counter(table, key, column, &value));
    printf("> %" PRId64 "\n", value);
    return WIDEROW_OK;
}

static widerow_status families(void) {
    widerow_table_info info;
    TRY(widerow_describe_table(table, result, &info));
    putchar('>');
    for (size_t i = 0; i < info.family_count; i++) printf(" %s", info.families[i].name);
    putchar('\n');
    return WIDEROW_OK;
}

static widerow_status regions(void) {
    const widerow_region_info *all;
    size_t count;
    TRY(widerow_list_regions(table, result, &all, &count));
    printf("> %zu\n", count);
    return WIDEROW_OK;
}

static widerow_status send_batch(void) {
    widerow_status status = widerow_batch_send(batch);
    widerow_batch_free(batch);
    batch = NULL;
    return status;
}

static void end_case(void) {
    if (table) widerow_delete_table(db, name, true);
    widerow_table_free(table);
}

static widerow_status run(const char *command) {
    if (is(command, "case")) {
        end_case();
        snprintf(name, sizeof name, "case_%s", words[1]);
        return widerow_table_open(db, name, &table);
    }
    if (is(command, "create") || is(command, "alter")) return define_table(is(command, "create"));
    if (is(command, "families")) return families();
    if (is(command, "regions")) return regions();
    if (is(command, "disable")) return widerow_disable_table(db, name);
    if (is(command, "enable")) return widerow_enable_table(db, name);
    if (is(command, "truncate")) return widerow_truncate_table(db, name, true);
    if (is(command, "flush")) return widerow_flush(table);
    if (is(command, "compact")) return widerow_compact(table, true);
    if (is(command, "split")) return widerow_split(table, decode(words[1]));
    if (is(command, "merge")) return widerow_merge(table, decode(words[1]));
    if (is(command, "snapshot")) return widerow_take_snapshot(db, name, name);
    if (is(command, "restore")) {
        TRY(widerow_restore_snapshot(db, name, true));
        return widerow_delete_snapshot(db, name);
    }
    if (is(command, "put")) return mutate(WIDEROW_PUT);
    if (is(command, "delete")) return mutate(WIDEROW_DELETE);
    if (is(command, "delete-version")) return mutate(WIDEROW_DELETE_VERSION);
    if (is(command, "append")) return mutate(WIDEROW_APPEND);
    if (is(command, "check-put")) return check_put();
    if (is(command, "increment") || is(command, "counter")) return counter(word_count == 4);
    if (is(command, "batch")) return widerow_batch_new(table, 0, &batch);
    if (is(command, "send")) return send_batch();
    if (is(command, "get-many")) return get_many();
    if (is(command, "get") || is(command, "exists") || is(command, "scan") ||
        is(command, "count")) {
        return read_rows(command);
    }
    puts("> unknown command");
    return WIDEROW_OK;
}

int main(int argc, char **argv) {
    if (argc != 2 || widerow_connect(argv[1], NULL, 0, &db) || widerow_query_new(&query) ||
        widerow_result_new(&result)) {
        fprintf(stderr, "cannot start: %s\n", widerow_last_error());
        return 1;
    }
    for (char line[MAX_LINE]; fgets(line, sizeof line, stdin);) {
        fputs(line, stdout);
        cut(line, '\n');
        if (line[0] == '\0' || line[0] == '#') continue;
        timestamps = false;
        word_count = 0;
        for (char *word = line; word && word_count < MAX_WORDS;) {
            words[word_count++] = word;
            word = strncmp(word, "filter=", 7) == 0 ? NULL : cut(word, ' ');
        }
        widerow_status status = run(words[0]);
        if (status != WIDEROW_OK) printf("> error %s\n", widerow_status_name(status));
    }
    end_case();
    widerow_query_free(query);
    widerow_result_free(result);
    widerow_db_free(db);
    return 0;
}
