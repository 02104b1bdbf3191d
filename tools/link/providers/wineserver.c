#include "link/providers/wineserver.h"

#include <string.h>

#include "link/index/sleep_kind.h"
#include "timeline/wine_threads.h"

#define PROCESS_NAME "wineserver"
#define MAX_ASKING_NS 100000
#define LEAST_TIMER_NS 1000000

void wineserver_init(struct wineserver *server, const struct lookup *lookup,
                     struct functions *functions)
{
    const struct timeline *timeline = lookup->timeline;

    *server =
        (struct wineserver){lookup, functions, xcalloc(timeline->threads.count, sizeof(bool))};
    for (thread_id id = 1; id < timeline->threads.count; id++) {
        string_id name = timeline->processes.items[lookup_process_of(lookup, id)].name;
        server->threads[id] =
            !strncmp(lookup_text(lookup, name), PROCESS_NAME, strlen(PROCESS_NAME));
    }
}

void wineserver_finish(struct wineserver *server)
{
    free(server->threads);
}

static bool is_object_wait(const struct wineserver *server, stack_id stack)
{
    return functions_stack_traits(server->functions, stack) & TRAIT_OBJECT_WAIT;
}

/* Inside a Vulkan call a thread is in the driver, which never talks to the server. Nor can it have
 * got there since it asked, for it has had no answer yet. */
static bool is_in_driver(const struct lookup *lookup, const struct thread_state *run,
                         int64_t time_ns)
{
    int64_t since_ns;
    const struct indexed_slice *call =
        slice_index_before(&lookup->calls, run->thread, MIN(run->end_ns, time_ns), &since_ns);

    return call && lookup_slice(lookup, call->slice)->category == CATEGORY_VULKAN &&
           lookup_slice(lookup, call->slice)->role != ROLE_POLL;
}

/* For a sleep of the server's own. */
static void weigh_clients(const struct wineserver *server, const struct thread_state *sleep,
                          const struct thread_state *example, struct waker_candidate *candidates,
                          size_t count)
{
    /* Its timers are too few to end many of its short sleeps. */
    if (!example->sleep.is_untimed) {
        candidates->odds = 0.2;
        candidates->likelihood = sleep->end_ns - sleep->begin_ns < LEAST_TIMER_NS ? 0.01 : 1;
    }
    for (struct waker_candidate *client = candidates + 1; client < candidates + count; client++) {
        /* A thread that asks for something stops for the answer. */
        if (client->run->end_ns > sleep->end_ns + MAX_ASKING_NS)
            client->likelihood *= 0.02;
        if (is_in_driver(server->lookup, client->run, sleep->end_ns))
            client->likelihood = 0;
    }
}

void wineserver_weigh(const struct wineserver *server, const struct thread_state *sleep,
                      struct waker_candidate *candidates, size_t count)
{
    const struct lookup *lookup = server->lookup;
    const struct thread_state *example = sleep_example(lookup, sleep);
    bool is_own = wineserver_is(server, sleep->thread), has_server = false;

    if (is_own)
        weigh_clients(server, sleep, example, candidates, count);
    for (struct waker_candidate *each = candidates + 1; each < candidates + count; each++) {
        each->is_server = wineserver_is(server, each->thread);
        has_server |= each->is_server;
        if ((is_own || each->is_server) && example->sleep.cause != SLEEP_FUTEX &&
            lookup_process_of(lookup, each->thread) != lookup_process_of(lookup, sleep->thread))
            each->likelihood *= 2 / OTHER_PROCESS_FACTOR;
    }

    /* Only the server ends the sleep of a thread that has asked it for anything but a wait. */
    if (!has_server || example->sleep.cause != SLEEP_PIPE ||
        !wine_ids_of(lookup->timeline, example->thread) || is_object_wait(server, example->stack))
        return;
    for (struct waker_candidate *each = candidates; each < candidates + count; each++)
        each->likelihood *= each->is_server ? 1 : 0.001;
}

const struct thread_state *wineserver_timer_sleep(const struct wineserver *server,
                                                  const struct thread_state *sleep, thread_id waker)
{
    if (!wineserver_is(server, waker) || wineserver_is(server, sleep->thread))
        return NULL;

    struct thread_state_range states =
        schedule_states(&server->lookup->timeline->schedule, waker, sleep->begin_ns, sleep->end_ns);
    for (size_t i = states.count; i-- > 0;) {
        const struct thread_state *rest = &states.items[i];
        if (rest->kind == THREAD_ASLEEP && rest->end_ns < sleep->end_ns)
            return rest->end_ns - MAX(rest->begin_ns, sleep->begin_ns) >= LEAST_TIMER_NS ? rest
                                                                                         : NULL;
    }
    return NULL;
}

/* Few short sleeps are read, so their shape must tell. A wait follows right upon the request that
 * begins it, and one that is over as soon as a request is has hardly held the thread up. */
bool wineserver_replied(const struct wineserver *server, const struct thread_state *sleep,
                        thread_id waker)
{
    if (!wineserver_is(server, waker))
        return false;

    const struct thread_state *run =
        schedule_state_at(&server->lookup->timeline->schedule, sleep->thread, sleep->begin_ns - 1);
    bool follows_work =
        run && run->kind == THREAD_RUNNING && run->end_ns - run->begin_ns > PROMPT_NS;
    if (!sleep_was_read(sleep) && (follows_work || sleep->end_ns - sleep->begin_ns < PROMPT_NS))
        return true;

    stack_id stack = sleep_example(server->lookup, sleep)->stack;
    return stack && !is_object_wait(server, stack);
}
