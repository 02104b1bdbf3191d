/* The manual's commands work, and its links lead somewhere. */
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "markdown.h"
#include "support/test.h"

#define EXIT_USAGE 2
#define MAX_WORDS 32

static glob_t pages;

static void free_pages(void *data)
{
    globfree(data);
}

static int find_pages(void **state)
{
    scratch_defer(free_pages, &pages);
    return glob(SOURCE_DIR "/{*,docs/*,docs/*/*}.md", GLOB_BRACE, NULL, &pages);
}

static bool has_anchor(const char *page, const char *anchor)
{
    for (const struct piece *piece = markdown_read(page); piece; piece = piece->next) {
        if (piece->kind == PIECE_ANCHOR && !strcmp(piece->text, anchor))
            return true;
    }
    return false;
}

static bool leads_somewhere(const char *page, const char *link)
{
    char *anchor = scratch_printf("%s", link);
    const char *file = strsep(&anchor, "#");
    const char *target =
        *file ? scratch_printf("%s/%s", dirname(scratch_printf("%s", page)), file) : page;

    return !access(target, R_OK) && (!anchor || has_anchor(target, anchor));
}

static void links_lead_to_files_and_headings(void **state)
{
    size_t checked = 0;

    for (char **page = pages.gl_pathv; *page; page++) {
        for (const struct piece *link = markdown_read(*page); link; link = link->next) {
            if (link->kind != PIECE_LINK || strstr(link->text, "://"))
                continue;
            if (!leads_somewhere(*page, link->text))
                fail_test("%s:%d: there is no %s", *page, link->line, link->text);
            checked++;
        }
    }
    assert_true(checked > pages.gl_pathc);
}

static void pages_that_the_source_names_exist(void **state)
{
    const char *search = "cd \"$0\" && grep -rIohE 'docs/[a-z/-]+[.]md' common json layer tests "
                         "tools docs ./*.md | sort -u | xargs ls";

    assert_contains(run_ok(&(struct command){.argv = LIST("sh", "-c", search, SOURCE_DIR)})->out,
                    "docs/reference/layer.md");
}

/* The page's blocks as one script, whose lines have the page's numbers. NULL if it has none. */
static const char *script_of(const char *page)
{
    const char *script = "";

    for (const struct piece *block = markdown_read(page); block; block = block->next) {
        if (block->kind != PIECE_SHELL)
            continue;
        while (count_occurrences(script, "\n") < (size_t)block->line)
            script = scratch_printf("%s\n", script);
        script = scratch_printf("%s%s", script, block->text);
    }
    return *script ? script : NULL;
}

static void shell_blocks_run(void **state)
{
    const char *capture = scratch_path("demo");
    const char *const *env = LIST(scratch_printf("PATH=" BUILD_DIR "/bin:%s", getenv("PATH")),
                                  scratch_printf("CAPTURE=%s", capture));
    const char *start = "mkdir \"$1\" && cd \"$1\" || exit; source \"$2\"; "
                        "trap 'echo \"$0:$LINENO: failed: $BASH_COMMAND\" >&2' ERR; "
                        "eval \"$3\"";
    size_t checked = 0;

    run_ok(&(struct command){
        .argv = LIST(QPROF, "record", "--no-verdict", "-o", capture, "--", QPROF_DEMO, "--steady"),
        .display = true,
    });
    for (char **page = pages.gl_pathv; *page; page++) {
        const char *script = script_of(*page);
        if (!script)
            continue;
        struct process *shell = run(&(struct command){
            .argv = LIST("bash", "-c", start, *page, scratch_unique_path("page"),
                         (SOURCE_DIR "/tests/manual/stand-ins.sh"), script),
            .env = env,
            .display = true,
        });
        if (shell->status)
            fail_test("%s: status %d\n%s", *page, shell->status, shell->err);
        checked++;
    }
    assert_true(checked > 0);
}

static bool only_reads_files(const char *command)
{
    return strstr(" report diff convert pack jit ", scratch_printf(" %s ", command));
}

/*
 * Checks the qprof command in a line, if it has one. A whole command that only reads files is run,
 * and gets as far as finding that they are missing. Any other could start a program or reach a
 * running capture, so --help stops it once its options are parsed.
 */
static bool check_usage(const char *page, const struct piece *piece, char *line)
{
    const char *argv[MAX_WORDS + 2] = {QPROF};
    size_t count = 0;

    for (const char *word; (word = strsep(&line, " ")) && count < MAX_WORDS;) {
        const char *slash = strrchr(word, '/');
        if (*word == '#' || (count && !strcmp(word, "--")))
            break;
        if (!count)
            count = !strcmp(slash ? slash + 1 : word, "qprof");
        else if (*word && *word != '$')
            argv[count++] = word;
    }
    if (count < 2)
        return false;
    if (piece->kind == PIECE_CODE || !only_reads_files(argv[1]))
        argv[count] = "--help";

    struct process *qprof = run(&(struct command){.argv = argv});
    if (qprof->status >= EXIT_USAGE)
        fail_test("%s:%d: %s", page, piece->line, qprof->err);
    return true;
}

static void commands_that_are_not_run_have_no_usage_errors(void **state)
{
    size_t checked = 0;

    for (char **page = pages.gl_pathv; *page; page++) {
        for (const struct piece *piece = markdown_read(*page); piece; piece = piece->next) {
            if (piece->kind != PIECE_SHELL_UNRUN && piece->kind != PIECE_CODE)
                continue;
            char *lines = scratch_printf("%s", piece->text);
            for (char *fold; (fold = strstr(lines, "\\\n"));)
                fold[0] = fold[1] = ' ';
            for (char *line; (line = strsep(&lines, "\n"));)
                checked += check_usage(*page, piece, line);
        }
    }
    assert_true(checked > 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(links_lead_to_files_and_headings),
        TEST(pages_that_the_source_names_exist),
        TEST(shell_blocks_run),
        TEST(commands_that_are_not_run_have_no_usage_errors),
    };

    return RUN_TESTS(tests, find_pages);
}
