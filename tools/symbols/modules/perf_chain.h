/* The addresses in code that a sample's call chain stands for. The recorder stores names for just
 * those that a reader will ask for, so both go through here. */
#pragma once

#include "symbols/modules/perf_tasks.h"

struct chain_entry {
    uint64_t address; /* within the instruction: a caller's is its return address less 1 */
    uint64_t context; /* PERF_CONTEXT_USER, for one */
};

typedef VEC(struct chain_entry) chain_list;
typedef VEC(struct code_address) code_address_list;

/* Replaces the contents of `entries` with the chain's, innermost first, and returns whether it is
 * marked as cut. A sample with no chain has one entry. Without `with_user`, the user's part is left
 * to an unwinder. */
bool perf_chain_read(chain_list *entries, const struct perf_record *record, bool with_user);

struct code_address perf_chain_address(struct perf_tasks *tasks, const struct address_space *space,
                                       struct chain_entry entry);
