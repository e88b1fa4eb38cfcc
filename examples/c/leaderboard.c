// A game's leaderboard: counters, a checked write, a batch, and a scan in score order.
//
//   cc leaderboard.c $(pkg-config --cflags --libs widerow) -o leaderboard
//   ./leaderboard scores ada 310 bob 120 ada 95 cy 480
//
// A player's row holds their games and best score. The board's keys are the inverted score and
// then the name, so the best come first and the top ten cost one short scan.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <widerow.h>

enum { MAX_NAME = 64, DIGITS = 9, MAX_SCORE = 999999999 };

static void must(widerow_status status) {
    if (status == WIDEROW_OK) return;
    fprintf(stderr, "%s: %s\n", widerow_status_name((int)status), widerow_last_error());
    exit(1);
}

static widerow_table *open_table(widerow_db *db, const char *name) {
    widerow_setting one_version = {"max_versions", "1"};
    widerow_family family = {.name = "s", .settings = &one_version, .setting_count = 1};
    widerow_table_spec spec = {.families = &family, .family_count = 1, .exist_ok = true};
    widerow_table *table;
    must(widerow_create_table(db, name, &spec));
    must(widerow_table_open(db, name, &table));
    return table;
}

// Raises a player's best score to `score`, unless another process has set a better one.
static void raise_best(widerow_table *players, widerow_bytes name, long score) {
    char digits[32];
    snprintf(digits, sizeof digits, "%0*ld", DIGITS, score);
    widerow_change put = {.column = widerow_str("s:best"), .value = widerow_str(digits)};
    widerow_check first = {.column = put.column, .op = "="};
    widerow_check lower = {.column = put.column, .op = "<", .value = put.value};
    widerow_outcome outcome;
    must(widerow_mutate_row(players, name, &first, &put, 1, NULL, &outcome));
    if (!outcome.applied) must(widerow_mutate_row(players, name, &lower, &put, 1, NULL, &outcome));
}

static void record(widerow_table *players, widerow_batch *board, const char *name, long score) {
    int64_t games;
    must(widerow_increment(players, widerow_str(name), widerow_str("s:games"), 1, &games));
    raise_best(players, widerow_str(name), score);

    char key[MAX_NAME + 64];
    snprintf(key, sizeof key, "%0*ld %s %" PRId64, DIGITS, MAX_SCORE - score, name, games);
    widerow_entry entry = {widerow_str("s:player"), widerow_str(name)};
    must(widerow_batch_put(board, widerow_str(key), &entry, 1));
}

static void print_top(widerow_table *players, widerow_table *board, uint64_t places) {
    widerow_result *result;
    widerow_scanner *scanner;
    must(widerow_result_new(&result));
    must(widerow_scan(board, &(widerow_scan_options){.limit = places}, NULL, &scanner));
    for (;;) {
        widerow_row place, player;
        must(widerow_scanner_next(scanner, &place));
        if (place.cell_count == 0) break;

        widerow_bytes name = place.cells[0].value;
        must(widerow_get(players, name, NULL, result, &player));
        const widerow_cell *best = widerow_row_find(&player, widerow_str("s:best"));
        char score[DIGITS + 1] = "", record_score[DIGITS + 1] = "";
        memcpy(score, place.key.data, DIGITS);
        if (best) memcpy(record_score, best->value.data, DIGITS);
        printf("%ld %.*s (best %ld)\n", MAX_SCORE - atol(score), (int)name.size, name.data,
               atol(record_score));
    }
    widerow_scanner_free(scanner);
    widerow_result_free(result);
}

int main(int argc, char **argv) {
    if (argc % 2 != 0) {
        fprintf(stderr, "usage: %s TARGET [NAME SCORE]...\n", argv[0]);
        return 2;
    }
    widerow_db *db;
    must(widerow_connect(argv[1], NULL, 0, &db));
    widerow_table *players = open_table(db, "players"), *board = open_table(db, "board");

    widerow_batch *batch;
    must(widerow_batch_new(board, 0, &batch));
    for (int i = 2; i < argc; i += 2) {
        char *end;
        long score = strtol(argv[i + 1], &end, 10);
        if (*end || score < 0 || score > MAX_SCORE || strlen(argv[i]) > MAX_NAME) {
            fprintf(stderr, "skipping %s: bad name or score\n", argv[i]);
            continue;
        }
        record(players, batch, argv[i], score);
    }
    must(widerow_batch_send(batch));
    print_top(players, board, 10);

    widerow_batch_free(batch);
    widerow_table_free(board);
    widerow_table_free(players);
    must(widerow_close(db));
    widerow_db_free(db);
    return 0;
}
