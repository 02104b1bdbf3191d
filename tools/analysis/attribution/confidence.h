/* How likely an answer is to be right. docs/reference/accuracy.md has how this was calibrated. */
#pragma once

#include <stdbool.h>

/* Shares and probabilities are from 0 to 1. */
struct answer_evidence {
    double on_path;       /* the probability that the blamed time is on the critical path */
    double cause_share;   /* of the extra time, with what follows from that cause */
    double culprit_lead;  /* how far the culprit is ahead of the next, as a share of its own time */
    double culprit_share; /* of the cause's time */
    double sample_count;  /* that the culprit's time rests on; infinite if it was measured */
    bool is_guessed;      /* the cause or the culprit is not what was recorded */
    bool has_drop;        /* events were lost */
};

double confidence_of(const struct answer_evidence *evidence);
