#include "stacks.h"

#include "chance.h"

static const struct library {
    const char *name, *path;
} libraries[] = {
    {"c", "/usr/lib/x86_64-linux-gnu/libc.so.6"},
    {"drm", "/usr/lib/x86_64-linux-gnu/libdrm.so.2.4.0"},
    {"radeon", "/usr/lib/x86_64-linux-gnu/libvulkan_radeon.so"},
    {"qprof", "/usr/lib/libVkLayer_qprof.so"},
    {"pulse", "/usr/lib/x86_64-linux-gnu/libpulse.so.0.24.2"},
    {"vdso", "[vdso]"},
};

void stacks_finish(struct stacks *stacks)
{
    map_finish(&stacks->known);
}

static uint32_t address_of(const char *name, size_t length)
{
    uint32_t hash = 2166136261u;

    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)name[i]) * 16777619u;
    return hash >> 8 << 4;
}

static const char *library_path(char letter)
{
    for (size_t i = 0; i < ARRAY_SIZE(libraries); i++) {
        if (libraries[i].name[0] == letter)
            return libraries[i].path;
    }
    return "/opt/game/" GAME_NAME;
}

/* Distributions strip their drivers. */
static struct stack_frame parse_frame(struct stacks *stacks, const char *text)
{
    struct timeline *timeline = stacks->timeline;
    size_t length = strcspn(text, "@;");
    const char *at = text + length;
    char library = (char)(*at == '@' ? at[1] : 0);
    const char *path = library_path(library);
    bool is_unnamed = library ? library == 'r' : stacks->is_stripped;
    uint32_t address = address_of(text, length);

    return (struct stack_frame){
        .name = is_unnamed
                    ? strtab_printf(&timeline->strings, "%s+0x%x", strrchr(path, '/') + 1, address)
                    : strtab_add_sized(&timeline->strings, text, length),
        .binary = profile_binary(&timeline->profile,
                                 (struct binary){.path = strtab_add(&timeline->strings, path)}),
        .address = address,
        .kind = is_unnamed ? FRAME_UNNAMED : FRAME_NAMED,
    };
}

stack_id stacks_call(struct stacks *stacks, stack_id caller, const char *calls)
{
    struct profile *profile = &stacks->timeline->profile;
    stack_id stack = map_get(&stacks->known, (uintptr_t)calls, caller);

    if (stack)
        return stack;
    stack = caller;
    for (const char *at = calls; *at; at += *at == ';') {
        stack = profile_push(profile, stack, profile_add_frame(profile, parse_frame(stacks, at)));
        at += strcspn(at, ";");
    }
    map_put(&stacks->known, (uintptr_t)calls, caller, stack);
    return stack;
}

static stack_id draw_spin_leaf(struct stacks *stacks, stack_id stack, uint64_t *dice)
{
    struct profile *profile = &stacks->timeline->profile;
    struct stack_frame frame = *profile_frame(profile, stack);

    if (stacks->spins_yield && chance_of(dice, 0.95))
        return chance_of(dice, 0.6) ? 0 : stacks_call(stacks, stack, "__sched_yield@c");
    frame.is_spin = !stacks->spins_yield;
    return profile_push(profile, profile_caller(profile, stack), profile_add_frame(profile, frame));
}

stack_id stacks_draw_leaf(struct stacks *stacks, stack_id stack, enum leaves leaves, uint64_t *dice)
{
    static const char *const choices[][10] = {
        [LEAVES_WORK] = {"", "", "", "", "", "Math::Transform", "Math::Transform", "HashMap::Find",
                         "__memmove_avx_unaligned_erms@c", "Heap::Allocate;malloc@c;_int_malloc@c"},
        [LEAVES_CLOCK] = {"", "Timer::Now", "Timer::Now;clock_gettime@c"},
        [LEAVES_DRIVER] = {"", "lower@r", "optimise@r", "optimise@r;fold@r", "optimise@r;prune@r",
                           "emit@r", "emit@r;schedule@r", "emit@r;allocate@r", "emit@r;allocate@r",
                           "lower@r;malloc@c;_int_malloc@c"},
    };

    if (leaves == LEAVES_NONE)
        return stack;
    if (leaves == LEAVES_SPIN)
        return draw_spin_leaf(stacks, stack, dice);

    const char *leaf = chance_pick(dice, choices[leaves]);
    return stacks_call(stacks, stack,
                       leaf ? leaf : "Timer::Now;clock_gettime@c;__vdso_clock_gettime@v");
}

string_id stacks_name(struct stacks *stacks, const char *function)
{
    return parse_frame(stacks, function).name;
}
