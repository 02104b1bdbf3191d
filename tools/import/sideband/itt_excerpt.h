/* Keeps, of the ITT records that an excerpt leaves out, the ends of those tasks and spans that
 * reach into it. Those that begin and end outside it are dropped, and take no memory for long. */
#pragma once

#include "import/sideband/recording.h"

typedef VEC(struct itt_record) itt_record_list;
typedef VEC(struct unread_task) unread_task_list;

/* A zeroed one is ready. */
struct itt_excerpt {
    VEC(struct unread_thread) threads;
    struct map thread_numbers;
    unread_task_list spans; /* that are open */
    struct map span_numbers;
};

/* Takes a record of an unread chunk. */
void itt_excerpt_skip(struct itt_excerpt *excerpt, struct recording *recording,
                      struct itt_record record);
/* Call before the first record that is read after those. */
void itt_excerpt_resume(struct itt_excerpt *excerpt, struct recording *recording);
/* Call for each record that is read, so that what was left out does not look lost. */
void itt_excerpt_renumber(struct itt_excerpt *excerpt, struct sb_itt *record);
void itt_excerpt_finish(struct itt_excerpt *excerpt, struct recording *recording);
