/* Slices for debug-utils regions, render passes and runs of commands. A region may end in a later
 * command buffer or batch than it began, so each queue keeps a stack of the open ones. */
#include "import/sideband/slices/describe.h"
#include "import/sideband/slices/passes.h"

struct moment {
    int64_t ns;
    bool inferred;
};

struct region {
    struct moment begin;
    string_id name;
    enum category category;
    const struct queue_label *label; /* of a queue's region */
    uint32_t left_out;               /* if not 0, it stands for this many that are not shown */
};

struct mark {
    struct sb_mark record;
    string_id name;
    struct counted_work work;
    bool timed;
    int64_t earliest_ns, latest_ns;
};

typedef VEC(struct region) region_stack;

struct labeller {
    struct recording *recording;
    struct queue *queue;
    const struct gpu_clock *clock;
    struct pass_namer *namer;
    region_stack labels, passes;
    struct moment run_begin;
    /* Of the open pass. */
    string_id only_pipeline;
    bool is_divided; /* it has runs, labels or several pipelines */
    VEC(struct mark) marks;
};

static void show(struct labeller *labeller, const struct region *region, struct moment end,
                 uint8_t flags)
{
    struct recording *recording = labeller->recording;

    if (region->left_out)
        return;
    if (!labeller->queue->label_track)
        labeller->queue->label_track =
            recording_queue_track(recording, labeller->queue, TRACK_NESTED, " labels");
    if (region->begin.inferred || end.inferred || labeller->clock->source != GPU_CLOCK_CALIBRATED)
        flags |= SLICE_INFERRED;
    timeline_add_slice(recording->timeline, (struct slice){
                                                .begin_ns = region->begin.ns,
                                                .end_ns = end.ns,
                                                .track = labeller->queue->label_track,
                                                .name = region->name,
                                                .category = (uint8_t)region->category,
                                                .flags = flags,
                                            });
}

static void end_region(struct labeller *labeller, region_stack *stack, struct moment end)
{
    if (stack->count && stack->items[stack->count - 1].left_out > 1)
        stack->items[stack->count - 1].left_out--;
    else if (stack->count)
        show(labeller, &stack->items[--stack->count], end, 0);
}

/* With their ends unknown, a later end must not be taken for theirs. */
static void abandon_regions(struct labeller *labeller, region_stack *stack, int64_t last_ns)
{
    vec_foreach (region, stack)
        show(labeller, region, (struct moment){last_ns, false}, SLICE_UNFINISHED);
    stack->count = 0;
}

static struct sb_left_out_mark as_left_out(const struct sb_mark *mark)
{
    struct sb_left_out_mark left_out = {0};

    if (mark->kind == SB_MARK_LEFT_OUT)
        memcpy(&left_out, mark, sizeof(left_out));
    return left_out;
}

uint64_t batch_left_out_regions(const struct batch *batch)
{
    struct cursor marks = batch->marks;
    struct sb_mark mark;
    uint64_t count = 0;

    while (next_mark(&marks, &mark))
        count += as_left_out(&mark).count;
    return count;
}

static void read_marks(struct labeller *labeller, const struct batch *batch)
{
    struct recording *recording = labeller->recording;
    struct cursor marks = batch->marks;
    struct mark mark = {.earliest_ns = batch->begin_ns, .latest_ns = batch->end_ns};

    labeller->marks.count = 0;
    for (const char *text; (text = next_mark(&marks, &mark.record));) {
        if (mark.record.kind == SB_MARK_BEGIN_PASS)
            mark.name = pass_name(labeller->namer, batch, &mark.record, text);
        else if (mark.record.kind == SB_MARK_END_RUN)
            mark.name = run_name(labeller->namer, batch, &mark.record);
        else if (mark.record.kind == SB_MARK_FIRST_USE)
            mark.name = first_use_name(labeller->namer, batch, &mark.record);
        else if (mark.record.kind == SB_MARK_COUNT)
            mark.work = counted_work_of(labeller->namer, batch, &mark.record, text);
        else if (mark.record.kind != SB_MARK_WORK)
            mark.name =
                strtab_add_sized(&recording->timeline->strings, text, mark.record.text_size);
        vec_push(&labeller->marks, mark);
    }
}

/* If any part's ticks are missing, there is no telling which marks the others belong to. */
static void time_marks(struct labeller *labeller, const struct batch *batch)
{
    const struct batch_part *parts = &labeller->recording->parts.items[batch->first_part];
    size_t expected = 0, found = 0, part = 0;
    struct cursor ticks = parts[0].mark_ticks;

    vec_foreach (mark, &labeller->marks)
        expected += !!mark->record.timed;
    for (size_t i = 0; i < batch->part_count; i++)
        found += parts[i].mark_ticks.left / sizeof(uint64_t);
    if (found != expected)
        return;

    int64_t time_ns = batch->begin_ns;
    vec_foreach (mark, &labeller->marks) {
        while (mark->record.timed && ticks.left < sizeof(uint64_t))
            ticks = parts[++part].mark_ticks;

        uint64_t value = mark->record.timed ? cursor_u64(&ticks) : SB_NO_TICKS;
        mark->timed = value != SB_NO_TICKS;
        if (mark->timed) {
            int64_t measured_ns = gpu_clock_to_ns(labeller->clock, batch->anchor, value);
            time_ns = MIN(MAX(measured_ns, time_ns), batch->end_ns);
        }
        mark->earliest_ns = time_ns;
    }

    time_ns = batch->end_ns;
    for (size_t i = labeller->marks.count; i--;) {
        struct mark *mark = &labeller->marks.items[i];
        time_ns = mark->latest_ns = mark->timed ? mark->earliest_ns : time_ns;
    }
}

static void leave_out(struct labeller *labeller, struct sb_left_out_mark mark)
{
    struct untimed_regions *untimed = &labeller->recording->timeline->graphics.untimed_regions;

    if (mark.reason == SB_LEFT_OUT_TILER)
        untimed->in_tiled_passes += mark.count;
    else if (mark.reason == SB_LEFT_OUT_PERFORMANCE_QUERY)
        untimed->beside_counters += mark.count;
    else
        untimed->over_budget += mark.count;
    if (mark.open)
        vec_push(&labeller->labels, (struct region){.left_out = mark.open});
}

/* The last run of a pass ends with it. Runs without times would each seem as long as the batch. */
static void end_run(struct labeller *labeller, const struct mark *mark)
{
    const struct mark *next = mark < vec_last(&labeller->marks) ? mark + 1 : mark;
    bool is_timed = mark->timed ||
                    (!mark->record.timed && next->record.kind == SB_MARK_END_PASS && next->timed);
    struct moment end = {mark->latest_ns, !is_timed};
    struct region run = {labeller->run_begin, mark->name, CATEGORY_GPU_PASS, NULL, 0};

    if (!mark->record.timed && labeller->passes.count && !labeller->is_divided &&
        run.begin.ns == vec_last(&labeller->passes)->begin.ns) {
        labeller->only_pipeline = mark->name;
    } else if (mark->name && is_timed && !run.begin.inferred) {
        show(labeller, &run, end, 0);
        labeller->is_divided = true;
    }
    labeller->run_begin = end;
}

static void add_counted_work(struct labeller *labeller, struct counted_work work)
{
    if (labeller->passes.count)
        work.within = vec_last(&labeller->passes)->name;
    vec_foreach (label, &labeller->labels)
        work.within = label->left_out ? work.within : label->name;
    labeller->is_divided |=
        work.is_label || (labeller->only_pipeline && labeller->only_pipeline != work.name);
    labeller->only_pipeline = work.name;
    if (work.batch)
        vec_push(&labeller->recording->timeline->graphics.counted_work, work);
}

/* A run that fills its pass is added after it, since the first of two equal slices is the outer. */
static void end_pass(struct labeller *labeller, struct moment end)
{
    if (!labeller->passes.count)
        return;

    struct region run = *vec_last(&labeller->passes);

    end_region(labeller, &labeller->passes, end);
    run.name = labeller->only_pipeline;
    if (run.name && !labeller->is_divided && !run.begin.inferred && !end.inferred)
        show(labeller, &run, end, 0);
}

static void show_first_use(struct labeller *labeller, const struct mark *mark)
{
    struct timeline *timeline = labeller->recording->timeline;
    struct region use = {{mark->earliest_ns, true}, .category = CATEGORY_GPU_PASS};

    if (!mark->name)
        return;
    use.name = strtab_add(&timeline->strings, "first use");
    show(labeller, &use, use.begin, 0);
    timeline_add_arg(timeline, "pipeline", ARG_STRING, mark->name);
}

/* A mark without a time is moved outwards, so that the slice encloses the true region. */
static void follow_mark(struct labeller *labeller, const struct mark *mark)
{
    struct moment begin = {mark->earliest_ns, !mark->timed}, end = {mark->latest_ns, !mark->timed};
    struct region region = {begin, mark->name, CATEGORY_GPU_LABEL, NULL, 0};

    switch (mark->record.kind) {
    case SB_MARK_BEGIN_LABEL:
        vec_push(&labeller->labels, region);
        labeller->is_divided = true;
        break;
    case SB_MARK_END_LABEL:
        end_region(labeller, &labeller->labels, end);
        break;
    case SB_MARK_INSERT_LABEL:
        show(labeller, &region, begin, 0);
        break;
    case SB_MARK_BEGIN_PASS:
        region.category = CATEGORY_GPU_PASS;
        vec_push(&labeller->passes, region);
        labeller->run_begin = begin;
        labeller->only_pipeline = 0;
        labeller->is_divided = labeller->labels.count;
        break;
    case SB_MARK_BEGIN_RUN:
        labeller->run_begin = begin;
        break;
    case SB_MARK_END_RUN:
        end_run(labeller, mark);
        break;
    case SB_MARK_FIRST_USE:
        show_first_use(labeller, mark);
        break;
    case SB_MARK_COUNT:
        add_counted_work(labeller, mark->work);
        break;
    case SB_MARK_END_PASS:
        end_pass(labeller, end);
        break;
    case SB_MARK_LEFT_OUT:
        leave_out(labeller, as_left_out(&mark->record));
        break;
    default:
        break;
    }
}

static void show_marks(struct labeller *labeller)
{
    uint64_t next_number = 0;
    int64_t last_ns = 0;

    vec_foreach (index, &labeller->queue->batches) {
        const struct batch *batch = &labeller->recording->batches.items[*index];

        if (batch->number != next_number || (batch->marked && !batch->marks.left)) {
            abandon_regions(labeller, &labeller->labels, last_ns);
            abandon_regions(labeller, &labeller->passes, last_ns);
        }
        next_number = batch->number + 1;
        if (batch->state == BATCH_REFUSED || batch->state == BATCH_UNFINISHED)
            continue;

        labeller->run_begin = (struct moment){batch->begin_ns, true};
        read_marks(labeller, batch);
        if (batch->state == BATCH_TIMED)
            time_marks(labeller, batch);
        vec_foreach (mark, &labeller->marks)
            follow_mark(labeller, mark);
        last_ns = batch->end_ns;
    }
    abandon_regions(labeller, &labeller->labels, last_ns);
    abandon_regions(labeller, &labeller->passes, last_ns);
}

static const struct batch *batch_at(const struct labeller *labeller, size_t position)
{
    return &labeller->recording->batches.items[labeller->queue->batches.items[position]];
}

static bool holds_work(const struct batch *batch)
{
    return batch->state == BATCH_TIMED || batch->state == BATCH_UNTIMED;
}

/* A queue's region covers the batches submitted inside it. One with none is an instant, where the
 * queue stood at the time. */
static void show_queue_region(struct labeller *labeller, struct region region, uint64_t end_batch,
                              uint8_t flags)
{
    const struct sb_queue_label *label = &region.label->record;
    size_t start = queue_position(labeller->recording, labeller->queue, label->next_batch);
    size_t first = start, end = queue_position(labeller->recording, labeller->queue, end_batch);

    while (first < end && !holds_work(batch_at(labeller, first)))
        first++;
    while (first < end && !holds_work(batch_at(labeller, end - 1)))
        end--;

    if (first >= end) {
        int64_t queue_ns = start ? batch_at(labeller, start - 1)->end_ns : 0;
        region.begin = (struct moment){MAX(label->time_ns, queue_ns), true};
        show(labeller, &region, region.begin, flags);
        return;
    }

    const struct batch *from = batch_at(labeller, first), *to = batch_at(labeller, end - 1);
    region.begin = (struct moment){from->begin_ns, from->state != BATCH_TIMED};
    show(labeller, &region, (struct moment){to->end_ns, to->state != BATCH_TIMED}, flags);
}

static void show_queue_labels(struct labeller *labeller)
{
    const struct sb_queue_label *previous = NULL;
    region_stack open = {0};

    vec_foreach (label, &labeller->recording->queue_labels) {
        const struct sb_queue_label *record = &label->record;
        struct region region = {
            .name = label->text, .category = CATEGORY_GPU_LABEL, .label = label};
        if (record->queue != labeller->queue->record.queue)
            continue;

        if (previous &&
            recording_has_hole(labeller->recording, previous->time_ns, record->time_ns)) {
            vec_foreach (lost, &open)
                show_queue_region(labeller, *lost, previous->next_batch, SLICE_UNFINISHED);
            open.count = 0;
        }
        if (record->kind == SB_MARK_BEGIN_LABEL)
            vec_push(&open, region);
        else if (record->kind == SB_MARK_INSERT_LABEL)
            show_queue_region(labeller, region, record->next_batch, 0);
        else if (record->kind == SB_MARK_END_LABEL && open.count)
            show_queue_region(labeller, open.items[--open.count], record->next_batch, 0);
        previous = record;
    }
    vec_foreach (region, &open)
        show_queue_region(labeller, *region, UINT64_MAX, SLICE_UNFINISHED);
    vec_finish(&open);
}

static uint64_t batch_key(const void *work)
{
    return ((const struct counted_work *)work)->batch;
}

void recording_show_labels(struct recording *recording)
{
    struct pass_namer namer;

    pass_namer_init(&namer, recording);
    vec_foreach (queue, &recording->queues) {
        struct labeller labeller = {
            .recording = recording,
            .namer = &namer,
            .queue = queue,
            .clock = &recording_device(recording, queue->record.device)->clock,
        };

        show_marks(&labeller);
        show_queue_labels(&labeller);
        vec_finish(&labeller.labels);
        vec_finish(&labeller.passes);
        vec_finish(&labeller.marks);
    }
    vec_sort_by(&recording->timeline->graphics.counted_work, batch_key);
    pass_namer_finish(&namer);
}
