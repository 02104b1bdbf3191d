/* The places in code that a sample's call chain stands for. The recorder stores names for just
 * those that a reader will ask for, so both go through here. */
#pragma once

#include "formats/perf_tasks.h"

typedef VEC(struct code_place) place_list;

/* Appends the chain's places, innermost first, and returns whether it is marked as cut. A sample
 * with no chain has one place. Without `with_user`, the user's part is left to an unwinder. */
bool perf_chain_resolve(place_list *places, struct perf_tasks *tasks,
                        const struct address_space *space, const struct perf_record *record,
                        bool with_user);
