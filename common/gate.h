/* Decides which spans of time a capture keeps. The layer, the ITT collector and the sampler have a
 * gate each. They agree because they have the same rules and follow the same journal. One thread at
 * a time may use a gate. */
#pragma once

#include <stddef.h>

#include "common/journal.h"
#include "common/quota.h"

/* How long events that nobody has asked for are held in memory, and so what `qprof save` saves. */
#define GATE_HOLD_NS INT64_C(10000000000)
#define GATE_MAX_SPANS 32

/* Zero is the default of each. */
struct gate_rules {
    int64_t origin_ns;   /* when the capture began; by default, at gate_init() */
    int64_t delay_ns;    /* from then to the start */
    int64_t duration_ns; /* of each start */
    uint64_t max_bytes;
    bool keep_hitches; /* while started, keep only the time around hitches */
    bool paused;       /* wait for `qprof start` */
};

enum gate_verdict {
    GATE_KEEP,
    GATE_HOLD, /* ask again after the next poll */
    GATE_STOPPED,
    GATE_NO_HITCH,
    GATE_FULL, /* for good */
};

/* The latest few, in order and apart. */
struct gate_spans {
    struct gate_span {
        int64_t begin_ns, end_ns;
    } items[GATE_MAX_SPANS];
    size_t count;
};

struct gate {
    struct gate_rules rules;
    struct journal journal;
    struct quota quota;
    struct gate_spans runs;  /* from a start to its stop */
    struct gate_spans saves; /* asked for by the user, or by a hitch */
    int64_t time_ns;         /* up to which the journal has been read */
    int64_t hitches_only_ns; /* from when only hitches are kept, or INT64_MAX */
    bool is_open;
};

/* Does no I/O. Until it is open, a gate goes by its rules alone. */
void gate_init(struct gate *gate, const struct gate_rules *rules);
/* Returns false, with errno set, if there is no journal. The rules and the cap hold even so. */
bool gate_open(struct gate *gate, const char *folder);
void gate_finish(struct gate *gate);

/* Reads the journal: gate_poll() only if that was not done just now, so call it often. */
void gate_poll(struct gate *gate);
void gate_catch_up(struct gate *gate);
/* Does what an entry says, as reading it would. */
void gate_follow(struct gate *gate, const struct journal_entry *entry);

void gate_wrote(struct gate *gate, uint64_t bytes);
/* Once the cap is near, turns all the capture's gates to keeping only hitches. Returns whether it
 * did so now. Only a caller that finds hitches should ask, or else nothing more would be kept. */
bool gate_spare_quota(struct gate *gate);
bool gate_keeps_only_hitches(const struct gate *gate);
/* If they do, asks them all to keep a span, which may reach into the future. */
void gate_keep_hitch(struct gate *gate, int64_t begin_ns, int64_t end_ns);

/* Whether any of the span lies between a start and its stop. */
bool gate_is_started(const struct gate *gate, int64_t begin_ns, int64_t end_ns);
/* When the first stop from `time_ns` on takes effect, or INT64_MAX. */
int64_t gate_next_stop(const struct gate *gate, int64_t time_ns);
/* What to do with the events of a span. A span is not held while a later one is to be kept, so a
 * caller that asks about its oldest first writes in order. */
enum gate_verdict gate_judge(const struct gate *gate, int64_t begin_ns, int64_t end_ns);
