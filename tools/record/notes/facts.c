#include "record/notes/facts.h"

#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "record/notes/debug_switches.h"
#include "record/proc/proc.h"
#include "util/alloc.h"

static void add_cpu(struct notes_writer *notes)
{
    char text[1024];

    proc_read(text, sizeof(text), "/proc/cpuinfo");
    const char *line = strstr(text, "model name");
    const char *model = line ? strstr(line, ": ") : NULL;
    model = model ? model + 2 : "CPU";

    char *cpu =
        xasprintf("%ld x %.*s", sysconf(_SC_NPROCESSORS_ONLN), (int)strcspn(model, "\n"), model);
    notes_add_fact(notes, "cpu", cpu);
    free(cpu);
}

void facts_add(void *notes, const char *key, const char *value)
{
    notes_add_fact(notes, key, value);
}

void facts_add_machine(struct notes_writer *notes)
{
    const char *home = getenv("HOME");
    struct utsname system = {0};

    uname(&system);
    notes_add_fact(notes, "qprof", QPROF_VERSION);
    notes_add_fact(notes, "kernel", system.release);
    notes_add_fact(notes, "machine", system.machine);
    add_cpu(notes);
    /* It tells whoever packs or exports the capture which name to hide. */
    if (home)
        notes_add_fact(notes, "home", home);
}

void facts_add_command(struct notes_writer *notes, char *const *argv, bool with_arguments)
{
    byte_buffer line = {0};

    notes_add_fact(notes, "program", argv[0]);
    debug_switches_read(facts_add, notes);
    if (!with_arguments)
        return;
    for (size_t i = 0; argv[i]; i++) {
        bytes_put(&line, " ", i > 0);
        bytes_put(&line, argv[i], strlen(argv[i]));
    }
    vec_push(&line, '\0');
    notes_add_fact(notes, "arguments", (const char *)line.items);
    vec_finish(&line);
}

/* Not by its argv[0], into which a program that sets its title joins all of its arguments. */
static void add_running_program(struct notes_writer *notes, pid_t pid)
{
    char *link = xasprintf("/proc/%d/exe", (int)pid), program[PATH_MAX] = "";

    if (readlink(link, program, sizeof(program) - 1) > 0)
        notes_add_fact(notes, "program", program);
    free(link);
}

void facts_add_running_command(struct notes_writer *notes, pid_t pid, bool with_arguments)
{
    char line[4096];

    add_running_program(notes, pid);
    if (!with_arguments)
        return;

    ssize_t length = proc_read(line, sizeof(line), "/proc/%d/cmdline", (int)pid);
    for (ssize_t i = 0; i + 1 < length; i++) {
        if (!line[i])
            line[i] = ' ';
    }
    notes_add_fact(notes, "arguments", line);
}
