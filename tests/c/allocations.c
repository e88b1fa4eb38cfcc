// Prints how often the hot calls allocate once their handles are warm. It counts by standing in
// for glibc's malloc.

#include "expect.h"

enum { ROWS = 2000, COLUMNS = 50 };

void *__libc_malloc(size_t);
void *__libc_realloc(void *, size_t);
static _Thread_local long allocations;

void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *realloc(void *old, size_t size) { return allocations++, __libc_realloc(old, size); }

static widerow_bytes key(int number) {
    static char text[16];
    snprintf(text, sizeof text, "row%05d", number);
    return S(text);
}

static void report(bool warm, const char *call) {
    if (warm) printf("%s %ld\n", call, allocations);
    allocations = 0;
}

int main(int argc, char **argv) {
    widerow_db *db;
    widerow_batch *batch;
    widerow_result *result;
    widerow_scanner *scanner;
    widerow_row row;
    widerow_cell cell;
    EXPECT(argc == 2);
    OK(widerow_connect(argv[1], NULL, 0, &db));
    widerow_table *table = open_table(db);
    OK(widerow_batch_new(table, 0, &batch));
    OK(widerow_result_new(&result));

    char names[COLUMNS][16];
    widerow_entry entries[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        snprintf(names[i], sizeof names[i], "f:c%02d", i);
        entries[i] = (widerow_entry){S(names[i]), S("value")};
    }
    for (int warm = 0; warm < 2; warm++) {
        for (int i = 0; i < ROWS; i++) OK(widerow_batch_put(batch, key(i), entries, COLUMNS));
        report(warm, "batch_put");
        OK(warm ? widerow_batch_clear(batch) : widerow_batch_send(batch));
        OK(widerow_flush(table));
        allocations = 0;
        for (int i = 0; i < ROWS; i++) OK(widerow_get(table, key(i), NULL, result, &row));
        EXPECT(row.cell_count == COLUMNS);
        report(warm, "get");
        for (int i = 0; i < ROWS; i++) OK(widerow_get_cell(table, key(i), S("f:c07"), result, &cell));
        EXPECT(equal(cell.value, "value"));
        report(warm, "get_cell");
        OK(widerow_scan(table, NULL, NULL, &scanner));
        for (int i = 0; i < ROWS; i++) OK(widerow_scanner_next(scanner, &row));
        EXPECT(row.cell_count == COLUMNS);
        widerow_scanner_free(scanner);
        report(warm, "scan");
    }
    return 0;
}
