/* Names render passes and runs of commands by what stays the same from frame to frame, and tells
 * how much work a batch held. */
#pragma once

#include "import/sideband/recording.h"

/* Returns the mark's text, or NULL after the last. */
const char *next_mark(struct cursor *marks, struct sb_mark *mark);

/* Make it after the calls have their slices. */
struct pass_namer {
    struct recording *recording;
    struct map variants; /* from a pipeline's object to its compile's name with a number */
    struct map holders;  /* from a name and a number to the object that has it, plus one */
    struct map used;     /* the objects whose first use has been seen */
    struct map passes;   /* from size and formats to a name */
};

void pass_namer_init(struct pass_namer *namer, struct recording *recording);
void pass_namer_finish(struct pass_namer *namer);

string_id pass_name(struct pass_namer *namer, const struct batch *batch, const struct sb_mark *mark,
                    const char *formats);
/* Returns 0 for draws with no pipeline, which their pass stands for. */
string_id run_name(struct pass_namer *namer, const struct batch *batch, const struct sb_mark *mark);
/* Returns 0 if the mark has been seen before, as in a buffer that is submitted again. */
string_id first_use_name(struct pass_namer *namer, const struct batch *batch,
                         const struct sb_mark *mark);

/* Of an SB_MARK_COUNT, as if it lay outside any pass or label. */
struct counted_work counted_work_of(struct pass_namer *namer, const struct batch *batch,
                                    const struct sb_mark *mark, const char *text);

/* Adds the batch's amounts to the arguments of the slice that was added last. */
void describe_work(struct recording *recording, const struct batch *batch);
