#include "doctor/gpu_test.h"

#include <math.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor/findings.h"
#include "doctor/gpu_costs.h"
#include "doctor/gpu_times.h"
#include "doctor/probe/protocol.h"
#include "record/launch/injection.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

/* The tarball has a loader here, for a machine that has only a driver. */
#define LOADER_FOLDER "qprof/loader"

struct queue {
    const char *address; /* for the probe */
    const char *name;
};

typedef VEC(struct queue) queue_list;

struct gpu_test {
    FILE *out;
    struct findings texts;
    struct trials trials;
    const char *probe;
    unsigned pair_count;
    unsigned checked_count;
    VEC(const char *) faults;
};

static const char *next_line(struct gpu_test *test, const char **text, const char *start)
{
    return findings_take(&test->texts, trial_next_line(text, start));
}

static void add_fault(struct gpu_test *test, const struct queue *queue, const char *fault)
{
    vec_push(&test->faults, findings_text(&test->texts, "GPU %lu, queue family %s: %s",
                                          strtoul(queue->address, NULL, 10), queue->name, fault));
}

/* A driver names itself and its card, and a bar in either would end a cell. */
static void print_cell(struct gpu_test *test, const char *text)
{
    char *copy = xstrdup(text);

    for (char *bar = copy; (bar = strchr(bar, '|'));)
        *bar = '/';
    fputs("| ", test->out);
    text_print_terminal(test->out, copy);
    fputs(" ", test->out);
    free(copy);
}

static void print_microseconds(struct gpu_test *test, double ns)
{
    if (isnan(ns))
        fputs("| - ", test->out);
    else
        fprintf(test->out, "| %.1f ", ns / 1e3);
}

static void print_clock(struct gpu_test *test, const struct clock_test *clock)
{
    const struct tested_queue *queue = clock->queues.items;

    fprintf(test->out, "| %g ns, %u bits, ", clock->period_ns, queue->timestamp_bits);
    if (clock->source == GPU_CLOCK_CALIBRATED)
        fprintf(test->out, "%+ld ppm ", lround(clock->drift_ppm));
    else
        fputs("inferred ", test->out);
    fprintf(test->out, "| %+.0f to %+.0f ", floor((double)queue->error.lowest_ns / 1e3),
            ceil((double)queue->error.highest_ns / 1e3));
}

static void print_times(struct gpu_test *test, const struct queue *queue)
{
    struct gpu_times times;

    gpu_times_init(&times, &test->trials, test->probe, queue->address);
    print_cell(test, queue->name);
    print_cell(test, times.fault ? "FAILED" : times.batch_count ? "held" : "no timestamps");
    if (times.batch_count) {
        print_clock(test, &times.clock);
        print_microseconds(test, times.earlier_ns);
        print_microseconds(test, times.later_ns);
        print_microseconds(test, times.longer_ns);
        test->checked_count++;
    } else {
        fputs("| - | - | - | - | - ", test->out);
    }
    fputs("|\n", test->out);
    if (times.fault)
        add_fault(test, queue, times.fault);
    gpu_times_finish(&times);
}

static void print_costs(struct gpu_test *test, const struct queue *queue)
{
    struct gpu_costs costs =
        gpu_costs_measure(&test->trials, test->probe, queue->address, test->pair_count);

    print_cell(test, queue->name);
    for (const struct gpu_cost *cost = costs.of; cost < costs.of + WORK_COUNT; cost++) {
        if (costs.fault || cost->bare_ns <= 0)
            print_cell(test, costs.fault ? "FAILED" : "-");
        else
            fprintf(test->out, "| %.1f %+.1f (%+.1f to %+.1f) ", cost->bare_ns / 1e3,
                    cost->added_ns / 1e3, cost->least_added_ns / 1e3, cost->most_added_ns / 1e3);
    }
    if (isnan(costs.timed_label_share))
        fputs("| - |\n", test->out);
    else
        fprintf(test->out, "| %.1f%% |\n", costs.timed_label_share * 100);
    if (costs.fault)
        add_fault(test, queue, costs.fault);
    free(costs.fault);
}

static void print_tables(struct gpu_test *test, const queue_list *queues)
{
    fputs("\n| queue family | GPU times | clock | error by fences, us | begins early, us "
          "| ends late, us | too long, us |\n|---|---|---|---|---|---|---|\n",
          test->out);
    vec_foreach (queue, queues) {
        fflush(test->out);
        print_times(test, queue);
    }
    if (!test->pair_count)
        return;

    fprintf(test->out,
            "\nMicroseconds without the layer, and what it adds (range of %u pairs of runs):\n\n"
            "| queue family | submit | frame | frame with %s labels | labels timed |\n"
            "|---|---|---|---|---|\n",
            test->pair_count, text_count(PROBE_FRAME_FILLS).text);
    vec_foreach (queue, queues) {
        fflush(test->out);
        print_costs(test, queue);
    }
}

/* `type_and_name` is as the probe lists it. */
static void test_gpu(struct gpu_test *test, unsigned index, const char *type_and_name)
{
    const char *number = findings_text(&test->texts, "%u", index), *line;
    queue_list queues = {0};
    struct trial trial;

    trial_init(&trial, &test->trials, TRIAL_BARE, test->probe, "describe", number);

    const char *rest = trial.output, *driver = next_line(test, &rest, PROBE_DRIVER_LINE);
    while ((line = next_line(test, &rest, PROBE_QUEUE_LINE))) {
        const char *address = findings_text(&test->texts, "%u.%lu", index, strtoul(line, NULL, 10));
        vec_push(&queues, (struct queue){address, line});
    }
    if (trial.status)
        vec_push(&test->faults, findings_text(&test->texts, "GPU %u: %s", index,
                                              findings_take(&test->texts, trial_failure(&trial))));
    trial_finish(&trial);

    int type_size = (int)strcspn(type_and_name, " ");
    fputs("\n| GPU | card | type | driver |\n|---|---|---|---|\n", test->out);
    print_cell(test, number);
    print_cell(test, type_and_name + type_size + !!type_and_name[type_size]);
    fprintf(test->out, "| %.*s ", type_size, type_and_name);
    print_cell(test, driver ? driver : "-");
    fputs("|\n", test->out);
    print_tables(test, &queues);
    vec_finish(&queues);
}

static void list_gpus(struct gpu_test *test, struct trial *list)
{
    char *loader = injection_library(INJECTION_NATIVE_BITS, LOADER_FOLDER);

    trial_init(list, &test->trials, TRIAL_BARE, test->probe, "list", NULL);
    if (list->status == PROBE_NO_LOADER && loader) {
        setenv(PROBE_LOADER_VARIABLE, loader, 1);
        trial_finish(list);
        trial_init(list, &test->trials, TRIAL_BARE, test->probe, "list", NULL);
    }
    free(loader);
}

static void test_gpus(struct gpu_test *test)
{
    struct utsname system = {0};
    struct trial list;

    list_gpus(test, &list);
    uname(&system);

    const char *rest = list.output, *version = next_line(test, &rest, PROBE_LOADER_LINE), *gpu;
    fprintf(test->out, "qprof " QPROF_VERSION ", on Linux %s, %s, %ld CPUs, with %s loader %s\n",
            system.release, system.machine, sysconf(_SC_NPROCESSORS_ONLN),
            getenv(PROBE_LOADER_VARIABLE) ? "qprof's own" : "Vulkan",
            version ? version : "missing");
    if (list.status == PROBE_NO_LOADER)
        vec_push(&test->faults, "there is no Vulkan loader; qprof's tarball brings one");
    else if (list.status == PROBE_NO_DRIVER)
        vec_push(&test->faults, "no Vulkan driver finds a GPU; `qprof doctor` says what to do");
    else if (list.status)
        vec_push(&test->faults, findings_text(&test->texts, "Vulkan fails even without qprof: %s",
                                              findings_take(&test->texts, trial_failure(&list))));
    for (unsigned index = 0; (gpu = next_line(test, &rest, PROBE_GPU_LINE)); index++)
        test_gpu(test, index, gpu);
    trial_finish(&list);
}

static bool conclude(struct gpu_test *test)
{
    if (!test->checked_count && !test->faults.count)
        vec_push(&test->faults, "no queue has timestamps");
    fputs(test->faults.count ? "\nThe test failed:\n" : "\nThe GPU times held.\n", test->out);
    vec_foreach (fault, &test->faults) {
        fputs("- ", test->out);
        text_print_terminal(test->out, *fault);
        fputs("\n", test->out);
    }
    return !test->faults.count;
}

bool gpu_test_run(FILE *out, unsigned pair_count)
{
    struct gpu_test test = {.out = out, .pair_count = pair_count};
    bool held = false;

    test.probe = findings_take(&test.texts, injection_library(INJECTION_NATIVE_BITS, PROBE_FILE));
    if (!trials_init(&test.trials)) {
        message("no folder for the captures can be made in /tmp, at home or here; set TMPDIR");
    } else if (!test.probe) {
        message(PROBE_FILE " is missing; install qprof again");
    } else {
        test_gpus(&test);
        held = conclude(&test);
    }
    trials_finish(&test.trials);
    vec_finish(&test.faults);
    findings_finish(&test.texts);
    return held;
}
