/* Limits the timestamps inside a device's command buffers to a share of its frame time.
 *
 * Whether a region is timed must be settled when it is recorded, before the rest of the frame is
 * known. So at each frame's end, the next one's allowance is divided among the depths of nesting by
 * what each has asked for lately, outermost first. Within a depth, regions are served as they come.
 * What is left over is for new regions, of which each depth may have half as much as the one above.
 *
 * What frames leave unspent is saved, with the share of the time that hitches lose. Savings pay for
 * the odd region that matters most, even where one frame's allowance is less than a timestamp.
 *
 * A buffer that may be submitted for ever keeps the timestamps that it got, whatever frames come.
 * All such buffers therefore share one allowance, that of a short frame, for as long as they live.
 *
 * What a timestamp costs is measured in the game's own buffers, by two with nothing between them,
 * since on some devices it depends on the framebuffer. Any thread may call, and none waits. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define BUDGET_DEPTHS 8 /* the last stands for all deeper ones too */
#define BUDGET_SAMPLES 7

enum budget_scope {
    BUDGET_OUTSIDE_PASS,
    BUDGET_INSIDE_PASS,
    BUDGET_SCOPES,
};

/* Two timestamps in a row. A zeroed one is none. */
struct budget_probe {
    uint32_t second; /* its index among the timed marks */
    enum budget_scope scope;
};

struct budget_cost {
    _Atomic uint32_t ns;
    _Atomic uint32_t samples_ns[BUDGET_SAMPLES];
    _Atomic uint32_t sample_count;
    _Atomic int64_t next_probe_ns;
};

struct budget_depth {
    _Atomic int64_t asked_ns, quota_ns; /* in this frame */
    int64_t usual_ns;                   /* what it has asked for lately */
};

/* A command buffer's part. A zeroed one has never been recorded. */
struct budget_account {
    bool was_recorded;
    bool may_last;      /* nothing shows that it will soon be recorded anew */
    uint32_t frame;     /* in which it was last recorded */
    int64_t lasting_ns; /* what it holds of the allowance for such buffers */
};

struct budget {
    double share; /* 0 if there is no limit */
    bool is_cpu;
    struct budget_cost costs[BUDGET_SCOPES];
    struct budget_depth depths[BUDGET_DEPTHS];
    _Atomic int64_t whole_allowance_ns, allowance_ns; /* before and after `repeated_ns` */
    _Atomic int64_t lasting_used_ns;
    _Atomic int64_t spent_ns; /* of this frame's allowance */
    _Atomic int64_t saved_ns;
    _Atomic int64_t spare_ns, spare_used_ns; /* what is in no quota */
    _Atomic int64_t repeated_ns; /* in this frame, by buffers that were submitted before */
    _Atomic int64_t frame_begin_ns, present_ns;
    _Atomic uint32_t frame_count;

    atomic_bool dividing; /* guards the rest, and `usual_ns` */
    int64_t frame_ns;
};

void budget_init(struct budget *budget, double share, bool is_cpu, int64_t now_ns);

/* Call as a buffer's recording begins, and when the buffer is freed. */
void budget_begin(struct budget *budget, struct budget_account *account, bool is_one_time);
void budget_release(struct budget *budget, struct budget_account *account);

/* Returns the cost of `count` timestamps, which is never 0, or 0 if they must be left out. */
int64_t budget_take(struct budget *budget, struct budget_account *account, uint32_t depth,
                    enum budget_scope scope, uint32_t count);
/* Returns whether the savings have paid for `count` timestamps. */
bool budget_take_saved(struct budget *budget, const struct budget_account *account,
                       enum budget_scope scope, uint32_t count);
/* Tells of a submit with timestamps that this frame's allowance has not paid for. */
void budget_repeat(struct budget *budget, int64_t cost_ns);

/* True for one caller when the cost should be measured again. */
bool budget_wants_probe(struct budget *budget, enum budget_scope scope, int64_t now_ns);
void budget_measured(struct budget *budget, enum budget_scope scope, double cost_ns);
/* Before any buffer is recorded, with a cost outside passes. */
void budget_measured_first(struct budget *budget, double cost_ns);

void budget_presented(struct budget *budget, int64_t now_ns);
/* Stands in for presents in a program that makes none. */
void budget_submitted(struct budget *budget, int64_t now_ns);

/* For marks that are put after `earlier_marks` others. */
static inline void budget_probe_append(struct budget_probe *probe, struct budget_probe later,
                                       uint32_t earlier_marks)
{
    if (later.second)
        *probe = (struct budget_probe){earlier_marks + later.second, later.scope};
}
