#include <string.h>
#include <sys/stat.h>

#include "cli/options/command.h"
#include "export/archive_writer.h"
#include "import/sources.h"
#include "privacy/code_names.h"
#include "privacy/copy.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"
#include "util/text.h"

#define SUFFIX ".tar.gz"

enum {
    OPTION_OUTPUT,
};

static const struct command_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "FILE",
                       "the archive (default: the first input's name, with " SUFFIX ", here)"},
};

struct member {
    const struct source *source;
    char *name;
    uint64_t size;
};

struct package {
    struct user_names names;
    char *folder;
    VEC(struct member) members;
};

/* An input such as "." has its name only once it is resolved. */
static char *name_of(const char *input)
{
    char *path = realpath(input, NULL);
    char *name = xstrdup(path && *basename(path) ? basename(path) : "capture");
    size_t length = strlen(name), stem = length - MIN(length, strlen(SUFFIX));

    if (stem && !strcmp(name + stem, SUFFIX))
        name[stem] = '\0';
    free(path);
    return name;
}

static bool is_other_archive(const char *path)
{
    static const char *const suffixes[] = {".zip", ".7z", ".rar", ".tar", ".xz", ".zst", ".bz2"};
    const char *suffix = strrchr(path, '.');

    for (size_t i = 0; suffix && i < ARRAY_SIZE(suffixes); i++) {
        if (!strcasecmp(suffix, suffixes[i]))
            return true;
    }
    return false;
}

/* A log that was packed by itself is plain in the archive. */
static char *member_name(const struct user_names *names, const char *path)
{
    char *name = xstrdup(basename(path)), *suffix = strrchr(name, '.');

    if (suffix && suffix != name && (is_other_archive(name) || !strcmp(suffix, ".gz")))
        *suffix = '\0';
    user_names_hide_file_name(names, name);
    return name;
}

/* Any file may hold a name that only another shows to be a user's. */
static bool learn_names(struct user_names *names, const struct sources *sources)
{
    struct copy copy = {.names = names};
    bool ok = true;

    vec_foreach (source, &sources->list) {
        progress_step(0, "reading %s", basename(source->path));
        if (!copy_source(&copy, source)) {
            message("%s: qprof cannot tell what is private in such a file", source->path);
            ok = false;
        }
    }
    progress_end();
    copy_finish(&copy);
    return ok;
}

static bool list_members(struct package *package, const struct sources *sources)
{
    struct strtab names = {0};
    bool distinct = true;

    vec_foreach (source, &sources->list) {
        if (source->is_repeat)
            continue;
        char *name = member_name(&package->names, source->path);
        vec_push(&package->members, (struct member){.source = source, .name = name});
        if (strtab_add(&names, name) != package->members.count) {
            message("%s: another input has a file of that name; pack each capture by itself",
                    source->path);
            distinct = false;
            break;
        }
    }
    strtab_finish(&names);
    return distinct;
}

static void add_to_archive(void *writer, const void *bytes, size_t size)
{
    archive_writer_add(writer, bytes, size);
}

/* A file's size comes before it in an archive, so each is copied once just to be measured. */
static bool write_members(struct package *package, const struct output_file *file)
{
    struct archive_writer writer;

    archive_writer_init(&writer, file, package->folder);
    vec_foreach (member, &package->members) {
        struct copy copy = {.names = &package->names};

        copy_source(&copy, member->source);
        member->size = copy.size;
        archive_writer_begin_file(&writer, member->name, member->size);
        copy.write = add_to_archive;
        copy.user = &writer;
        copy_source(&copy, member->source);
        copy_finish(&copy);
    }
    return archive_writer_finish(&writer);
}

static bool write_archive(struct package *package, const char *path)
{
    struct output_file file;
    struct stat status;

    if (!lstat(path, &status) && S_ISREG(status.st_mode) && status.st_size) {
        message("%s: is there already; remove it, or name another file with -o", path);
        return false;
    }
    umask(0077);
    if (!output_file_init(&file, path) || !output_file_finish(&file, write_members(package, &file)))
        return false;

    vec_foreach (member, &package->members)
        message("packed %s (%s bytes)", member->name, text_count(member->size).text);
    if (!stat(path, &status) && S_ISREG(status.st_mode))
        message("%s: %s bytes, ready to send", path, text_count((uint64_t)status.st_size).text);
    return true;
}

static bool pack(const struct import_options *inputs, const char *folder, const char *path)
{
    struct package package = {.folder = xstrdup(folder)};
    struct sources sources = {0};

    user_names_add_accounts(&package.names, inputs->paths, inputs->path_count);
    bool ok = sources_add_all(&sources, inputs) && code_names_add(&sources) &&
              learn_names(&package.names, &sources) && list_members(&package, &sources);
    user_names_hide_file_name(&package.names, package.folder);
    ok = ok && write_archive(&package, path);

    vec_foreach (member, &package.members)
        free(member->name);
    vec_finish(&package.members);
    free(package.folder);
    user_names_finish(&package.names);
    sources_finish(&sources);
    return ok;
}

static int run(const struct arguments *arguments)
{
    const char *output = arguments_get(arguments, OPTION_OUTPUT);
    struct import_options inputs = {
        .paths = (const char *const *)arguments->operands,
        .path_count = arguments->operand_count,
    };

    if (!arguments->operand_count)
        return command_usage_error(&pack_command, "name a capture to pack");
    if (output && !*output)
        return command_usage_error(&pack_command, "the archive's name is empty");

    if (output && is_other_archive(output))
        return command_usage_error(&pack_command, "%s: the archive is a " SUFFIX ", so name it one",
                                   output);

    char *name = name_of(arguments->operands[0]), *usual = xasprintf("%s" SUFFIX, name);
    bool ok = pack(&inputs, name, output ? output : usual);

    free(usual);
    free(name);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command pack_command = {
    .name = "pack",
    .synopsis = "INPUT... [-o FILE]",
    .summary = "Make one archive of a capture, for a bug report",
    .description = "The archive holds only the files that qprof reads, and lists them. It has no "
                   "command line, unless that was recorded with --keep-arguments, and the user's "
                   "name is hidden in its paths. Every "
                   "command takes it in place of the folder.",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .run = run,
};
