/* The ranked findings and the loading times in plain words. None ends in a full stop. */
#pragma once

#include "export/report/words.h"

/* What happened, and how often: "13 hitches of up to 47 ms, every 121 frames" */
const char *words_finding_title(struct words *words, const struct process_report *process,
                                const struct finding *finding);
/* Why: "40 ms in rebuild_navmesh on "worker"". NULL where the title says all that is known. */
const char *words_finding_cause(struct words *words, const struct process_report *process,
                                const struct finding *finding);
/* "without scan_events, 12.4 ms becomes 8.1 ms, and "render" is then the limit" */
const char *words_gain(struct words *words, const struct gain *gain);
/* "sure", "likely" or "unsure" */
const char *words_confidence(double confidence);

/* "2.10 s from launch to the first frame" */
const char *words_load_title(struct words *words, const struct load *load);
/* "1.50 s the game (most in inflate), 400 ms the driver" */
const char *words_load_cause(struct words *words, const struct load *load);
