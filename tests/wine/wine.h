/*
 * Runs Windows programs in Debian's Wine, with DXVK, as an ordinary user. Link test_wine.
 *
 *     struct wine_run game = wine_record(&(struct wine_command){
 *         .argv = LIST(TEST_PROGRAM("game.exe"), "stall=40"),
 *     });
 *     struct trace *trace = trace_convert(game.capture);
 *
 * Making a prefix takes seconds and 700 MB, so all tests share /tmp/qprof-test-wine-UID, which
 * outlasts them. A scratch scope that uses it has it to itself, and ends its wineserver.
 */
#pragma once

#include "support/test.h"

struct wine_command {
    const char *const *argv;    /* a Windows program, which runs from a copy beside DXVK */
    const char *const *options; /* for `qprof record` */
    const char *const *env;     /* as in struct command; for qprof and all below it */
    const char *const *wrapper; /* goes in front of Wine, as Steam's launchers do */
};

struct wine_run {
    const char *capture;
    struct process *process;
};

/* Runs the program under `qprof record`, which must succeed. */
struct wine_run wine_record(const struct wine_command *command);

/* The same without `qprof record`, and with the layer off unless `env` switches it on. */
struct process *wine_run_ok(const struct wine_command *command);

/* Otherwise each run begins without a wineserver, and starts its own. */
void wine_start_server(void);
