#include "record/machine/shares.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "common/machine.h"
#include "util/alloc.h"
#include "util/time.h"

/* A program is named once it has used this much more than a tenth of the time that passed. */
#define NAMING_NS (10 * NS_PER_MS)
#define FREE_SHARE 10

struct share {
    int64_t excess_ns, seen_ns;
};

void shares_finish(struct shares *shares)
{
    strtab_finish(&shares->names);
    vec_finish(&shares->programs);
    vec_finish(&shares->added);
}

static void merge(reading_list *readings, size_t first, const struct machine_reading *reading)
{
    for (size_t i = first; i < readings->count; i++) {
        struct machine_reading *other = &readings->items[i];
        if (other->since_ns == reading->since_ns && other->time_ns == reading->time_ns &&
            !strcmp(other->program.text, reading->program.text)) {
            other->value += reading->value;
            return;
        }
    }
    vec_push(readings, *reading);
}

void shares_add(struct shares *shares, const struct program_name *name, int64_t since_ns,
                int64_t until_ns, int64_t used_ns)
{
    merge(&shares->added, 0,
          &(struct machine_reading){shares->counter, (uint64_t)used_ns, until_ns, since_ns,
                                    .program = *name});
}

static bool earns_name(struct shares *shares, const struct machine_reading *reading)
{
    string_id id = strtab_add(&shares->names, reading->program.text);

    if (!id)
        return false;
    if (id > shares->programs.count)
        vec_push(&shares->programs, (struct share){0});

    struct share *share = &shares->programs.items[id - 1];
    if (share->excess_ns >= NAMING_NS)
        return true;

    int64_t since_ns = MAX(share->seen_ns, reading->since_ns);
    share->excess_ns = MAX(share->excess_ns - (since_ns - share->seen_ns) / FREE_SHARE, 0) +
                       (int64_t)reading->value - (reading->time_ns - since_ns) / FREE_SHARE;
    share->seen_ns = reading->time_ns;
    return share->excess_ns >= NAMING_NS;
}

void shares_collect(struct shares *shares, reading_list *readings)
{
    size_t first = readings->count;

    vec_foreach (reading, &shares->added) {
        if (!earns_name(shares, reading)) {
            /* Other programs are not to be blamed for it. */
            if (!strcmp(reading->program.text, MACHINE_RECORDER))
                continue;
            reading->program = (struct program_name){MACHINE_OTHERS};
        }
        merge(readings, first, reading);
    }
    shares->added.count = 0;
}

/* The kernel's name for a process is better than its file's for scripts and under Wine. But it is
 * cut short, and a program may set it to a title such as "npm run deploy". */
struct program_name program_name_of(const char *root, const struct proc_stat *process)
{
    const char *title = process->name;
    size_t length = strcspn(title, " \t\n:=/");
    struct program_name name = {0};
    char path[PATH_MAX] = "";

    if (process->is_kernel) {
        snprintf(name.text, sizeof(name.text), "[%.*s]", (int)length, title);
        return name;
    }
    if (title[length] || length == sizeof(process->name) - 1) {
        char *link = xasprintf("%s/proc/%d/exe", root, (int)process->pid);
        if (readlink(link, path, sizeof(path) - 1) < 0)
            *path = '\0';
        free(link);
    }

    char *file = basename(path), *deleted = strstr(file, " (deleted)");
    if (deleted)
        *deleted = '\0';
    if (*file && (title[length] || !strncmp(file, title, length)))
        snprintf(name.text, sizeof(name.text), "%.*s", (int)sizeof(name.text) - 1, file);
    else
        memcpy(name.text, title, length);
    return name;
}
