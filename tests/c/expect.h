// Assertions and a small store for the C test programs.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <widerow.h>

#define EXPECT(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "%s:%d: %s (last error: %s)\n", __FILE__, __LINE__, #condition, \
                    widerow_last_error()); \
            abort(); \
        } \
    } while (0)
#define OK(call) EXPECT((call) == WIDEROW_OK)
#define FAILS(status, words, call) \
    EXPECT((call) == WIDEROW_##status && strstr(widerow_last_error(), words))

#ifndef __cplusplus
#define S widerow_str

static inline bool equal(widerow_bytes bytes, const char *text) {
    return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0;
}

// Opens the table "t", with the family "f", and creates it if need be.
static inline widerow_table *open_table(const widerow_db *db) {
    widerow_family family = {.name = "f"};
    widerow_table_spec spec = {.families = &family, .family_count = 1, .exist_ok = true};
    widerow_table *table;
    OK(widerow_create_table(db, "t", &spec));
    OK(widerow_table_open(db, "t", &table));
    return table;
}

static inline widerow_status put(const widerow_table *table, const char *key, const char *value) {
    return widerow_put(table, S(key), &(widerow_entry){S("f:x"), S(value)}, 1);
}
#endif
