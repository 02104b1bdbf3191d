#include "report/jit.h"

static void listing_destroy(struct jit_listing *listing)
{
    if (!listing)
        return;
    vec_foreach (instruction, &listing->instructions)
        free(instruction->text);
    vec_finish(&listing->instructions);
    free(listing);
}

void jit_summaries_finish(jit_summary_list *summaries)
{
    vec_foreach (summary, summaries) {
        vec_foreach (entry, &summary->entries)
            listing_destroy(entry->listing);
        vec_finish(&summary->entries);
        vec_finish(&summary->steps);
    }
    vec_finish(summaries);
}
