#include "analysis/attribution/jit_blame.h"

#include <string.h>

#include "analysis/base/tally.h"
#include "util/time.h"

/* A runtime tells of new code a little after it has made it. */
#define LOAD_DELAY_NS (2 * NS_PER_MS)
/* Even LLVM makes code faster than this, so less cannot be what took the time. */
#define FEWEST_BYTES_PER_MS 2

/* CPython announces each function on its first call, which is no compile. */
static bool is_python_trampoline(const char *name)
{
    return !strncmp(name, "py::", 4) && !strstr(name, "trace::");
}

/* Each of the compiler's samples goes to the next code that the thread loads. */
static const char *find_loaded(const struct lookup *lookup, struct functions *functions,
                               const struct jit_question *question, int64_t *compiler_ns)
{
    struct sample_range samples = profile_samples(&lookup->timeline->profile, question->thread,
                                                  question->begin_ns, question->end_ns);
    struct slice_range loads = slice_index_range(
        &lookup->jit_loads, question->thread, question->begin_ns, question->end_ns + LOAD_DELAY_NS);
    struct tally names = {0};
    size_t next = 0;

    for (size_t i = 0; i < samples.count; i++) {
        const struct sample *sample = &samples.items[i];
        if (!(functions_stack_traits(functions, sample->stack) & TRAIT_JIT_COMPILER))
            continue;
        *compiler_ns += sample->weight_ns;

        for (; next < loads.count; next++) {
            string_id name = lookup_slice(lookup, loads.items[next].slice)->name;
            if (loads.items[next].begin_ns >= sample->time_ns &&
                !is_python_trampoline(lookup_text(lookup, name))) {
                tally_add(&names, name, sample->weight_ns);
                break;
            }
        }
    }
    /* Samples that no load follows were spent on something else, or in vain. */
    bool is_explained = names.total >= *compiler_ns / 2;
    string_id winner = tally_finish(&names, 0);
    return lookup_text(lookup, is_explained ? winner : 0);
}

/* A map has no times. But code is compiled in order to be run, so take the most that first ran
 * between the compile and the end of the frame. YJIT has many entries of one name. */
static const char *guess_from_map(const struct timeline *timeline,
                                  const struct jit_question *question, int64_t compiler_ns)
{
    enum {
        RAN_BEFORE = 1,
        RAN_NOW = 2
    };
    int32_t pid = timeline->processes.items[timeline->threads.items[question->thread].process].pid;
    struct map runs = {0};
    struct tally names = {0};

    vec_foreach (code, &timeline->jit.codes) {
        int64_t seen_ns = code->first_seen_ns;
        if (code->pid == pid && seen_ns && seen_ns < question->frame_end_ns)
            map_put(&runs, code->name, 0,
                    map_get(&runs, code->name, 0) |
                        (seen_ns < question->begin_ns ? RAN_BEFORE : RAN_NOW));
    }
    vec_foreach (code, &timeline->jit.codes) {
        if (code->pid == pid && !code->loaded_ns && !code->facts.is_support &&
            map_get(&runs, code->name, 0) == RAN_NOW)
            tally_add(&names, code->name, code->size);
    }
    map_finish(&runs);
    return strtab_get(&timeline->jit.strings,
                      tally_finish(&names, FEWEST_BYTES_PER_MS * (double)compiler_ns / NS_PER_MS));
}

struct jit_blame jit_blame_find(const struct lookup *lookup, struct functions *functions,
                                struct jit_question question)
{
    int64_t compiler_ns = 0;
    const char *name = find_loaded(lookup, functions, &question, &compiler_ns);

    if (*name)
        return (struct jit_blame){name, false, compiler_ns};
    name = guess_from_map(lookup->timeline, &question, compiler_ns);
    return (struct jit_blame){name, *name, compiler_ns};
}
