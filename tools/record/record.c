#include "record/record.h"

#include <poll.h>
#include <unistd.h>

#include "common/machine.h"
#include "record/launch/attach.h"
#include "record/launch/child.h"
#include "record/launch/injection.h"
#include "record/launch/orphans.h"
#include "record/launch/wine_switches.h"
#include "record/machine/setup.h"
#include "record/machine/watcher.h"
#include "record/notes/facts.h"
#include "record/sampler.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/shell.h"
#include "util/text.h"

struct recording {
    const struct record_options *options;
    struct gate_rules rules;
    sigset_t signals, old_mask;
    struct folder folder;
    struct notes_writer notes;
    struct machine_log machine;
    struct sampler *sampler;
    struct watcher *watcher;
    bool leaves_processes;
};

/* Whatever ends the program must leave the recorder to complete the capture. */
static void block_signals(struct recording *recording)
{
    static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};

    sigemptyset(&recording->signals);
    for (size_t i = 0; i < ARRAY_SIZE(awaited); i++)
        sigaddset(&recording->signals, awaited[i]);

    /* A signal that is blocked arrives even if it is ignored, as this one is under nohup. */
    struct sigaction hangup;
    if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
        sigdelset(&recording->signals, SIGHUP);

    sigset_t blocked = recording->signals;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &recording->old_mask);
}

static bool begin(struct recording *recording, const char *program, const char *expected_file)
{
    block_signals(recording);
    if (!folder_init(&recording->folder, recording->options->folder, program, expected_file))
        return false;
    notes_writer_init(&recording->notes, &recording->folder);
    facts_add_machine(&recording->notes);
    machine_setup_read("", facts_add, &recording->notes);
    if (recording->options->takes_jit_files)
        notes_add_fact(&recording->notes, "jit", "on");
    return true;
}

static void start_sampling(struct recording *recording, pid_t pid)
{
    const struct record_options *options = recording->options;
    struct sampling sampling = {
        .pid = pid,
        .attach = options->pid,
        .frequency_hz = options->frequency_hz,
        .stack_size = options->stack_size,
        .stack_may_shrink = options->stack_may_shrink,
        .frequency_may_drop = options->frequency_may_drop,
        .takes_jit_files = options->takes_jit_files,
        .rules = &recording->rules,
    };

    notes_add_clocks(&recording->notes, notes_read_clocks());
    folder_file_flush(&recording->notes.file);
    machine_log_init(&recording->machine, &recording->rules, recording->folder.path);
    recording->sampler =
        sampler_create(&sampling, &recording->folder, &recording->notes, &recording->machine);
    recording->watcher = watcher_create(&(struct watching){
        .root = "",
        .game = pid,
        .log = &recording->machine,
        .notes = recording->sampler ? NULL : &recording->notes,
    });
}

static bool cut_many_stacks(struct sampler_totals totals)
{
    return totals.too_deep > totals.samples / 100;
}

static bool needs_larger_stacks(struct sampler_totals totals)
{
    return cut_many_stacks(totals) && totals.stack_size < RECORD_MAX_STACK_SIZE;
}

static void report(const struct recording *recording, struct sampler_totals totals)
{
    const char *name = recording->folder.name;

    if (totals.unwritten)
        message("%s: %s CPU samples were lost, since they could not be written", name,
                text_count(totals.unwritten).text);
    if (totals.lost)
        message("%s: %s events were lost; a lower -F or --stack-size would help", name,
                text_count(totals.lost).text);
    if (needs_larger_stacks(totals))
        message("%s: %s stacks were deeper than --stack-size %u, and are cut", name,
                text_count(totals.too_deep).text, totals.stack_size);
    else if (cut_many_stacks(totals))
        message("%s: %s stacks were deeper than the kernel can copy, and are cut", name,
                text_count(totals.too_deep).text);
    /* A report that was cut short may have been held up by standard error. */
    if (recording->options->summarise &&
        !child_run_apart(recording->options->summarise, name, &recording->signals) &&
        !poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0))
        return;

    char *quoted = shell_quote(name);
    message("%s: recorded, with %s CPU samples; next: qprof report %s", name,
            text_count(totals.samples).text, quoted);
    free(quoted);
}

static void end(struct recording *recording, bool keep, struct attached *process)
{
    char *unwatched = watcher_destroy(recording->watcher);
    struct sampler_totals totals = sampler_destroy(recording->sampler);

    machine_log_finish(&recording->machine, &recording->notes);
    if (unwatched)
        notes_add_fact(&recording->notes, MACHINE_FACT_UNWATCHED, unwatched);
    free(unwatched);
    /* A sampler has read them as it stopped. */
    if (!recording->sampler)
        notes_add_clocks(&recording->notes, notes_read_clocks());
    if (needs_larger_stacks(totals))
        notes_add_fact(&recording->notes, "stack_size", "too small");
    if (recording->leaves_processes)
        notes_add_fact(&recording->notes, "sampling", "ended before the last process did");
    notes_writer_finish(&recording->notes);
    if (keep && process)
        attached_copy_sideband(process, &recording->folder);
    if (keep)
        report(recording, totals);
    else
        folder_discard(&recording->folder);
}

static void wait_a_moment(struct recording *recording, struct child *child, pid_t signalled)
{
    child_wait(child, &recording->signals, signalled);
    if (recording->options->wine_log || recording->options->queue_profile)
        folder_protect_logs(&recording->folder);
}

/* The command may be a launcher, which ends before the game does. */
static void wait_for_game(struct recording *recording, struct child *child)
{
    struct orphans orphans;

    while (!child->has_ended)
        wait_a_moment(recording, child, child->pid);
    orphans_init(&orphans, &recording->folder);
    while (!child->was_interrupted && orphans_follow(&orphans))
        wait_a_moment(recording, child, orphans.game);
    orphans_finish(&orphans);
    recording->leaves_processes = orphans.were_left;
}

static void warn_if_layer_is_missing(void)
{
    char *data = injection_data_folder();
    char *library = injection_library(INJECTION_NATIVE_BITS, "libVkLayer_qprof.so");

    if (!data || !library)
        message("the layer is not installed beside qprof, so the capture may have no Vulkan side; "
                "run: qprof doctor");
    free(library);
    free(data);
}

/* Whatever fails here, the program runs. */
static int record_command(struct recording *recording)
{
    const struct record_options *options = recording->options;
    char *const *command = options->command;
    struct child child;

    if (!begin(recording, command[0], NULL)) {
        message("%s: runs unrecorded, since no folder can be written", command[0]);
        injection_disable();
        return child_exec(command, &recording->old_mask);
    }
    facts_add_command(&recording->notes, command, options->keeps_arguments);
    warn_if_layer_is_missing();
    injection_enable_layer(recording->folder.path);
    if (options->queue_profile)
        wine_queue_profile_begin(&recording->folder);

    int log_fd = options->wine_log ? wine_log_begin(&recording->folder) : -1;
    if (!child_init(&child, command, log_fd, &recording->old_mask)) {
        message("recording only the Vulkan side, to %s", recording->folder.path);
        notes_writer_finish(&recording->notes);
        folder_finish(&recording->folder);
        return child_exec(command, &recording->old_mask);
    }
    start_sampling(recording, child.pid);

    bool started = child_start(&child);
    wait_for_game(recording, &child);
    if (options->queue_profile)
        wine_queue_profile_end(&recording->folder);
    if (log_fd >= 0)
        wine_log_end(&recording->folder, log_fd);
    end(recording, started, NULL);
    folder_finish(&recording->folder);
    return child.status;
}

static int record_process(struct recording *recording, struct attached *process)
{
    if (!begin(recording, process->name, process->sideband_name))
        return EXIT_FAILURE;
    facts_add_running_command(&recording->notes, process->pid, recording->options->keeps_arguments);
    start_sampling(recording, process->pid);

    bool useful = recording->sampler || process->sideband_name;
    if (useful) {
        const struct gate_rules *rules = &recording->rules;
        bool is_timed = rules->duration_ns && !rules->paused;
        message("process %d: recording until %s, or Ctrl-C", (int)process->pid,
                is_timed ? "the time is up" : "it ends");
        attached_wait(process, &recording->signals,
                      is_timed ? rules->origin_ns + rules->delay_ns + rules->duration_ns
                               : INT64_MAX);
    }
    end(recording, useful, process);
    folder_finish(&recording->folder);
    return useful ? EXIT_SUCCESS : EXIT_FAILURE;
}

int record(const struct record_options *options)
{
    struct recording recording = {.options = options, .rules = injection_share_rules()};
    struct attached process;

    if (!options->pid)
        return record_command(&recording);
    if (!attached_init(&process, options->pid))
        return EXIT_FAILURE;

    int status = record_process(&recording, &process);
    attached_finish(&process);
    return status;
}
