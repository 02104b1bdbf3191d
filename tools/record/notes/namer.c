#include "record/notes/namer.h"

#include <fcntl.h>

#include "record/capture/rewrites.h"
#include "util/alloc.h"

struct name_query {
    size_t index;         /* in the notes */
    struct module module; /* a copy, whose files stay open and are the unwinder's to read */
    uint64_t offset;

    struct location location;
    char *function;
};

/* A descriptor reaches a file that was deleted, or whose container is gone. With the status that it
 * had at first, a file that has been written over since is not read. */
static struct module *twin_of(struct modules *modules, const struct module *module)
{
    struct module *twin = modules_add_twin(modules, module);

    if (twin->binary_sought || twin->image_sought || !mapped_file_status(module))
        return twin;

    char *path =
        xasprintf("/proc/self/fd/%d", module->binary ? module->binary->fd : module->image->fd);
    if (module->binary && (twin->binary = elf_file_open(path)))
        twin->binary->status = module->binary->status;
    if (module->image && (twin->image = pe_file_open(path)))
        twin->image->status = module->image->status;
    twin->binary_sought = twin->image_sought = true;
    if (module->folder && (twin->folder_fd = fcntl(module->folder_fd, F_DUPFD_CLOEXEC, 0)) >= 0)
        twin->folder = xstrdup(module->folder);
    free(path);
    return twin;
}

static void answer(struct names *names, struct name_query *query)
{
    query->location = names_find(names, twin_of(&names->modules, &query->module), query->offset);
    if (query->location.frame_count)
        query->function = xstrdup(
            strtab_get(&names->strings, names->frames.items[query->location.first_frame].function));
}

static void *run(void *argument)
{
    struct namer *namer = argument;
    struct names names = {.modules.symbols_only = true};

    pthread_setname_np(pthread_self(), "qprof-name");
    pthread_mutex_lock(&namer->lock);
    while (!namer->stopping) {
        if (!namer->questions.count) {
            pthread_cond_wait(&namer->changed, &namer->lock);
            continue;
        }

        struct name_query query = namer->questions.items[--namer->questions.count];
        pthread_mutex_unlock(&namer->lock);
        answer(&names, &query);
        pthread_mutex_lock(&namer->lock);
        vec_push(&namer->answers, query);
    }
    pthread_mutex_unlock(&namer->lock);
    names_finish(&names);
    return NULL;
}

void namer_init(struct namer *namer, struct notes_writer *notes)
{
    *namer = (struct namer){
        .notes = notes, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    namer->is_running = !pthread_create(&namer->thread, NULL, run, namer);
}

static void note_answers(struct namer *namer, query_list *answers)
{
    vec_foreach (query, answers) {
        notes_add_early_name(namer->notes, query->index, query->location, query->function);
        free(query->function);
    }
    vec_finish(answers);
}

void namer_update(struct namer *namer)
{
    if (!namer->is_running)
        return;
    pthread_mutex_lock(&namer->lock);
    for (; namer->asked_count < namer->notes->addresses.count; namer->asked_count++) {
        struct code_address address = namer->notes->addresses.items[namer->asked_count].address;
        vec_push(&namer->questions, (struct name_query){.index = namer->asked_count,
                                                        .module = *address.module,
                                                        .offset = address.offset});
    }
    if (namer->questions.count)
        pthread_cond_signal(&namer->changed);

    query_list answers = namer->answers;
    namer->answers = (query_list){0};
    pthread_mutex_unlock(&namer->lock);
    note_answers(namer, &answers);
}

void namer_finish(struct namer *namer)
{
    pthread_mutex_lock(&namer->lock);
    namer->stopping = true;
    pthread_cond_signal(&namer->changed);
    pthread_mutex_unlock(&namer->lock);
    if (namer->is_running)
        pthread_join(namer->thread, NULL);
    note_answers(namer, &namer->answers);
    vec_finish(&namer->questions);
}
