/* Who ended a wait, where the kernel did not say, which it does only to the privileged and never of
 * a poll. This weighs the threads that ran at that moment against each other, and against nobody.
 */
#pragma once

#include "link/providers/site_priors.h"

struct inference {
    struct candidates candidates;
    struct site_priors priors;
    candidate_list list;
};

void inference_init(struct inference *inference, struct link_context context);
void inference_finish(struct inference *inference);

/* Where there is no edge, `probability` is that of there being none. */
struct wait_edge inference_find(struct inference *inference, const struct wait *wait);
