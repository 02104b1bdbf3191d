#include "gpu_timing/budget.h"

#include "common/clock.h"

/* The rest of the share is for probes, for reading the results, and for error in the cost. */
#define SPENT_PART 0.8

/* Of the allowance, this is in no quota. Otherwise inner regions would leave nothing for an outer
 * one that is new, or that has become a little dearer. */
#define RESERVE_PART 0.2

/* Until they are measured. A buffer that is recorded once, at the start, keeps what it was given,
 * so these take frames to be short and timestamps to be dear. */
#define FIRST_FRAME_NS (8 * NS_PER_MS)
#define FIRST_GPU_COST_NS 1000
#define FIRST_CPU_COST_NS 20000
#define FIRST_CPU_COST_IN_PASS_NS 70000

/* A batch of the layer's own has no framebuffer to measure with. */
#define IN_PASS_MARGIN 8

/* Buffers that last are often one for each swapchain image, and should be timed alike. */
#define LASTING_SHARES 3
#define RECORDED_OFTEN_FRAMES 16

/* A loading screen's frames say nothing of those in which its buffers will run. */
#define MAX_FRAME_NS (50 * NS_PER_MS)
/* The host's part, in recording, resetting and reading a query, which a probe does not see. */
#define MIN_COST_NS 250

/* One frame may spend it all, and that must be far from a hitch. */
#define MAX_SAVED_NS NS_PER_MS

#define PROBE_INTERVAL_NS (10 * NS_PER_MS)
#define PROBE_INTERVAL_COSTS 1000
/* A probe stays in its buffer, so none goes into those that are recorded before frames run. */
#define FRAMES_BEFORE_PROBES 2

#define UNPRESENTED_NS NS_PER_S
#define UNPRESENTED_FRAME_NS (16 * NS_PER_MS)

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void divide(struct budget *budget, int64_t allowance_ns)
{
    int64_t reserve_ns = (int64_t)((double)allowance_ns * RESERVE_PART);

    budget->allowance_ns = allowance_ns;
    allowance_ns -= reserve_ns;
    for (struct budget_depth *level = budget->depths; level < budget->depths + BUDGET_DEPTHS;
         level++) {
        level->quota_ns = least(level->usual_ns, allowance_ns);
        allowance_ns -= level->quota_ns;
    }
    budget->spare_ns = allowance_ns + reserve_ns;
    budget->spare_used_ns = 0;
}

static int64_t allowance(const struct budget *budget, int64_t frame_ns)
{
    return (int64_t)((double)frame_ns * budget->share * SPENT_PART);
}

void budget_init(struct budget *budget, double share, bool is_cpu, int64_t now_ns)
{
    *budget = (struct budget){.share = share, .is_cpu = is_cpu, .frame_ns = FIRST_FRAME_NS};
    budget->frame_begin_ns = now_ns;
    budget->costs[BUDGET_OUTSIDE_PASS].ns = is_cpu ? FIRST_CPU_COST_NS : FIRST_GPU_COST_NS;
    budget->costs[BUDGET_INSIDE_PASS].ns = is_cpu ? FIRST_CPU_COST_IN_PASS_NS : FIRST_GPU_COST_NS;
    budget->whole_allowance_ns = allowance(budget, FIRST_FRAME_NS);
    divide(budget, budget->whole_allowance_ns);
}

static bool take_within(_Atomic int64_t *used, int64_t limit_ns, int64_t cost_ns)
{
    int64_t used_ns = *used;

    while (used_ns + cost_ns <= limit_ns) {
        if (atomic_compare_exchange_weak(used, &used_ns, used_ns + cost_ns))
            return true;
    }
    return false;
}

void budget_release(struct budget *budget, struct budget_account *account)
{
    if (account->lasting_ns)
        budget->lasting_used_ns -= account->lasting_ns;
    account->lasting_ns = 0;
}

void budget_begin(struct budget *budget, struct budget_account *account, bool is_one_time)
{
    uint32_t frame = budget->frame_count, age = frame - account->frame;
    bool is_recorded_often = account->was_recorded && age && age <= RECORDED_OFTEN_FRAMES;

    budget_release(budget, account);
    /* A second recording within one frame tells nothing new. */
    if (is_one_time || !account->was_recorded || age)
        account->may_last = !is_one_time && !is_recorded_often;
    account->was_recorded = true;
    account->frame = frame;
}

static bool take_lasting(struct budget *budget, struct budget_account *account, uint32_t depth,
                         int64_t cost_ns)
{
    int64_t shared_ns = least(allowance(budget, FIRST_FRAME_NS), budget->whole_allowance_ns);

    if (account->lasting_ns + cost_ns > shared_ns / LASTING_SHARES >> depth ||
        !take_within(&budget->lasting_used_ns, shared_ns, cost_ns))
        return false;
    account->lasting_ns += cost_ns;
    return true;
}

int64_t budget_take(struct budget *budget, struct budget_account *account, uint32_t depth,
                    enum budget_scope scope, uint32_t count)
{
    int64_t cost_ns = (int64_t)budget->costs[scope].ns * count;

    if (budget->share == 0)
        return cost_ns;

    depth = (uint32_t)least(depth, BUDGET_DEPTHS - 1);
    if (account->may_last)
        return take_lasting(budget, account, depth, cost_ns) ? cost_ns : 0;

    struct budget_depth *level = &budget->depths[depth];
    /* Past the whole allowance the sum no longer matters, and threads need not contend for it. */
    if (level->asked_ns > budget->allowance_ns)
        return 0;

    int64_t over_ns = atomic_fetch_add(&level->asked_ns, cost_ns) + cost_ns - level->quota_ns;
    bool fits = over_ns <= 0 || take_within(&budget->spare_used_ns, budget->spare_ns >> depth,
                                            least(over_ns, cost_ns));
    if (!fits)
        return 0;
    budget->spent_ns += cost_ns;
    return cost_ns;
}

bool budget_take_saved(struct budget *budget, const struct budget_account *account,
                       enum budget_scope scope, uint32_t count)
{
    int64_t cost_ns = (int64_t)budget->costs[scope].ns * count, saved_ns = budget->saved_ns;

    if (budget->share == 0)
        return true;
    while (!account->may_last && saved_ns >= cost_ns) {
        if (atomic_compare_exchange_weak(&budget->saved_ns, &saved_ns, saved_ns - cost_ns))
            return true;
    }
    return false;
}

void budget_repeat(struct budget *budget, int64_t cost_ns)
{
    budget->repeated_ns += cost_ns;
}

bool budget_wants_probe(struct budget *budget, enum budget_scope scope, int64_t now_ns)
{
    struct budget_cost *cost = &budget->costs[scope];
    int64_t due_ns = cost->next_probe_ns;
    /* The first samples may be far too high, and must not put off those that would correct them. */
    int64_t costs = cost->sample_count < BUDGET_SAMPLES ? 0 : PROBE_INTERVAL_COSTS;
    int64_t interval_ns = most(PROBE_INTERVAL_NS, (int64_t)cost->ns * costs);

    return budget->share != 0 && budget->frame_count >= FRAMES_BEFORE_PROBES && now_ns >= due_ns &&
           atomic_compare_exchange_strong(&cost->next_probe_ns, &due_ns,
                                          now_ns + least(interval_ns, NS_PER_S));
}

/* The lower quartile of the last few, since the GPU may be taken away between two timestamps. */
void budget_measured(struct budget *budget, enum budget_scope scope, double cost_ns)
{
    struct budget_cost *cost = &budget->costs[scope];
    uint32_t number = cost->sample_count++, sorted[BUDGET_SAMPLES] = {0};
    uint32_t count = (uint32_t)least((int64_t)number + 1, BUDGET_SAMPLES);

    cost->samples_ns[number % BUDGET_SAMPLES] = cost_ns < NS_PER_S ? (uint32_t)cost_ns : NS_PER_S;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t sample = cost->samples_ns[i], at = i;
        for (; at && sorted[at - 1] > sample; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = sample;
    }
    cost->ns = (uint32_t)most(sorted[(count - 1) / 4], MIN_COST_NS);
}

void budget_measured_first(struct budget *budget, double cost_ns)
{
    struct budget_cost *inside = &budget->costs[BUDGET_INSIDE_PASS];

    budget_measured(budget, BUDGET_OUTSIDE_PASS, cost_ns);
    /* A software GPU's cost inside passes is known, and its batch mostly measures the CPU's load.
     */
    if (budget->is_cpu)
        return;

    int64_t inside_ns = (int64_t)budget->costs[BUDGET_OUTSIDE_PASS].ns * IN_PASS_MARGIN;
    inside->ns = (uint32_t)most(inside->ns, least(inside_ns, NS_PER_S));
}

static void save_the_rest(struct budget *budget, int64_t length_ns)
{
    int64_t spent_ns = atomic_exchange(&budget->spent_ns, 0) + budget->repeated_ns;
    int64_t rest_ns = allowance(budget, length_ns) - spent_ns, saved_ns = budget->saved_ns;

    budget->saved_ns += least(most(rest_ns, -saved_ns), MAX_SAVED_NS - saved_ns);
}

static void end_frame(struct budget *budget, int64_t now_ns)
{
    if (atomic_exchange(&budget->dividing, true))
        return;

    int64_t length_ns = now_ns - atomic_exchange(&budget->frame_begin_ns, now_ns);
    save_the_rest(budget, length_ns);

    /* A mean over some eight frames, which a hitch hardly moves. */
    length_ns = least(length_ns, least(2 * budget->frame_ns, MAX_FRAME_NS));
    budget->frame_ns += (length_ns - budget->frame_ns) / 8;

    /* Some regions come only every other frame, or in one window of two. */
    for (struct budget_depth *level = budget->depths; level < budget->depths + BUDGET_DEPTHS;
         level++)
        level->usual_ns = most(atomic_exchange(&level->asked_ns, 0), level->usual_ns * 7 / 8);
    budget->whole_allowance_ns = allowance(budget, budget->frame_ns);
    divide(budget, most(budget->whole_allowance_ns - atomic_exchange(&budget->repeated_ns, 0), 0));
    budget->frame_count++;
    budget->dividing = false;
}

void budget_presented(struct budget *budget, int64_t now_ns)
{
    budget->present_ns = now_ns;
    end_frame(budget, now_ns);
}

void budget_submitted(struct budget *budget, int64_t now_ns)
{
    if (now_ns - budget->present_ns > UNPRESENTED_NS &&
        now_ns - budget->frame_begin_ns > UNPRESENTED_FRAME_NS)
        end_frame(budget, now_ns);
}
