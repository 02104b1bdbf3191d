#include <string.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "export/archive_writer.h"
#include "import/sources.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define SUFFIX ".tar.gz"

enum {
    OPTION_OUTPUT,
};

static const struct command_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "FILE",
                       "the archive (default: the first input's name, with " SUFFIX ", here)"},
};

typedef VEC(struct archive_member) member_list;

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

static bool list_members(const struct sources *sources, member_list *members)
{
    struct strtab names = {0};
    bool distinct = true;

    vec_foreach (source, &sources->list) {
        if (source->is_repeat)
            continue;
        vec_push(members, (struct archive_member){basename(source->path), &source->file});
        if (strtab_add(&names, basename(source->path)) != members->count) {
            message("%s: another input has a file of that name; pack each capture by itself",
                    source->path);
            distinct = false;
            break;
        }
    }
    strtab_finish(&names);
    return distinct;
}

static bool write_archive(const char *path, const char *folder, const member_list *members)
{
    struct output_file file;
    struct stat status;

    if (!lstat(path, &status) && S_ISREG(status.st_mode) && status.st_size) {
        message("%s: is there already; remove it, or name another file with -o", path);
        return false;
    }
    umask(0077);
    if (!output_file_init(&file, path) ||
        !output_file_finish(&file,
                            archive_write_files(&file, folder, members->items, members->count)))
        return false;

    vec_foreach (member, members)
        message("packed %s (%s bytes)", member->name, text_count(member->file->size).text);
    if (!stat(path, &status) && S_ISREG(status.st_mode))
        message("%s: %s bytes, ready to send", path, text_count((uint64_t)status.st_size).text);
    return true;
}

static int run(const struct arguments *arguments)
{
    const char *output = arguments_get(arguments, OPTION_OUTPUT);
    struct sources sources = {0};
    member_list members = {0};
    bool ok = true;

    if (!arguments->operand_count)
        return command_usage_error(&pack_command, "name a capture to pack");
    if (output && !*output)
        return command_usage_error(&pack_command, "the archive's name is empty");

    if (output && is_other_archive(output))
        return command_usage_error(&pack_command, "%s: the archive is a " SUFFIX ", so name it one",
                                   output);

    char *name = name_of(arguments->operands[0]), *usual = xasprintf("%s" SUFFIX, name);
    for (size_t i = 0; i < arguments->operand_count; i++)
        ok &= sources_add(&sources, arguments->operands[i]);
    ok = ok && list_members(&sources, &members) &&
         write_archive(output ? output : usual, name, &members);

    vec_finish(&members);
    sources_finish(&sources);
    free(usual);
    free(name);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command pack_command = {
    .name = "pack",
    .synopsis = "INPUT... [-o FILE]",
    .summary = "Make one archive of a capture, for a bug report",
    .description = "The archive holds only the files that qprof reads, and lists them. Every "
                   "command takes it in place of the folder.",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .run = run,
};
