// counter FOLDER TIMES close|exit: see test_counter.py.

#include "../../c/expect.h"

int main(int argc, char **argv) {
    widerow_db *db;
    EXPECT(argc == 4);
    OK(widerow_connect(argv[1], &(widerow_setting){"durability", "process"}, 1, &db));
    widerow_table *table = open_table(db);
    setvbuf(stdout, NULL, _IONBF, 0);
    putchar('\n');
    getchar();
    for (long left = atol(argv[2]); left > 0; left--) {
        int64_t total;
        widerow_status status = widerow_increment(table, S("n"), S("f:n"), 1, &total);
        EXPECT(status == WIDEROW_OK || status == WIDEROW_OUTCOME_UNKNOWN);
        putchar(status == WIDEROW_OK ? '+' : '?');
    }
    if (strcmp(argv[3], "close") == 0) OK(widerow_close(db));
    return 0;
}
