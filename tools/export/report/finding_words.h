/* The ranked findings and the loading times in plain words. None ends in a full stop. */
#pragma once

#include "export/report/words.h"

/* "game (pid 12): bound by ...". The process is NULL for a report that has none. */
const char *words_title(struct words *words, const struct process_report *process);
/* "400 frames in 6.67 s, 60 fps; no hitches", for a process that has frames. */
const char *words_counts(struct words *words, const struct process_report *process);
const char *words_caveat(struct words *words, const struct caveat *caveat);
/* Why the capture has no frames, or NULL. */
const char *words_empty_reason(struct words *words);

/* What happened, and how often: "13 hitches of up to 47 ms, every 121 frames" */
const char *words_finding_title(struct words *words, const struct process_report *process,
                                const struct finding *finding);
/* Why: "40 ms in rebuild_navmesh on "worker"". NULL where the title says all that is known. */
const char *words_finding_cause(struct words *words, const struct process_report *process,
                                const struct finding *finding);
/* "without scan_events, 12.4 ms becomes 8.1 ms, and "render" is then the limit" */
const char *words_gain(struct words *words, const struct gain *gain);
/* The same from "12.4 ms" on. */
const char *words_gain_effect(struct words *words, const struct gain *gain);
/* " and what it calls (9.0 ms in all)", or empty if that adds little. */
const char *words_gain_extent(struct words *words, const struct gain *gain);
/* "Without it, ..." */
const char *words_finding_gain(struct words *words, const struct finding *finding,
                               const struct gain *gain);
/* "the game, sure" */
const char *words_finding_owner(struct words *words, const struct finding *finding);
/* "sure", "likely" or "unsure" */
const char *words_confidence(double confidence);

/* "2.10 s from launch to the first frame" */
const char *words_load_title(struct words *words, const struct load *load);
/* "1.50 s to the game (inflate: 900 ms), 400 ms to the driver (compile: 380 ms)" */
const char *words_load_cause(struct words *words, const struct load *load);
