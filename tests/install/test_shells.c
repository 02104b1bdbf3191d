/* The completions, typed into real shells, and the manual page. */
#include "record/sampling.h"

#include <stdio.h>

#define SHARE BUILD_DIR "/share"

static const struct {
    const char *typed, *completed;
} lines[] = {
    {"recor\t", "record"},
    {"--vers\t", "--version"},
    {"record --rend\t", "record --render-passes"},
    {"record -o fo\tx", "record -o folder/x"},
    {"record --output=fo\tx", "record --output=folder/x"},
    {"convert fox\t", "convert fox.data"},
    {"jit a --sort si\t", "jit a --sort size"},
    {"jit --sort=si\t", "jit --sort=size"},
    {"jit --dump fox\t", "jit --dump fox"},
    {"record -o x -- qprof-te\t", "record -o x -- qprof-test-game"},
    {"record -F 99 qprof-te\t", "record -F 99 qprof-test-game"},
    {"record --output=x -- qprof jit --du\t", "record --output=x -- qprof jit --dump"},
    {"record -- cat fox\t", "record -- cat fox.data"},
    {"help conv\t", "help convert"},
    {"completions z\t", "completions zsh"},
};

struct shell {
    const char *name, *set_up;
    bool is_bare; /* it does not know how to complete another program's arguments */
};

/* The qprof that the shell runs only writes down its arguments. */
static void tab_completes_commands_options_and_values(void **state)
{
    const struct shell *shell = *state;
    const char *keys = scratch_printf("%s\n", shell->set_up), *expected = "";

    for (size_t i = 0; i < sizeof(lines) / sizeof(lines[0]); i++) {
        if (shell->is_bare && strstr(lines[i].typed, "-- qprof jit"))
            continue;
        keys = scratch_printf("%sqprof %s\n", keys, lines[i].typed);
        expected = scratch_printf("%s%s\n", expected, lines[i].completed);
    }
    SHELL("mkdir bin folder; touch fox.data .zshrc;"
          " printf '#!/bin/sh\\necho \"$*\" >>typed\\n' >bin/qprof; chmod +x bin/qprof;"
          " cp bin/qprof bin/qprof-test-game; mkdir -p .local/share/fish/generated_completions;"
          " printf '%sexit\\n' \"$2\" | LD_PRELOAD= TERM=xterm PATH=\"$PWD/bin:/usr/bin\""
          " script -qc \"$1 -i\" /dev/null",
          shell->name, keys);
    assert_string_equal(scratch_read(scratch_path("typed"), NULL), expected);
}

/* Each word of `text` that starts with `mark` is in the manual too. Returns their number. */
static int assert_in_manual(const char *manual, const char *text, const char *mark)
{
    int count = 0;

    for (; (text = strstr(text, mark)); count++) {
        int length = (int)(strlen(mark) + strcspn(text + strlen(mark), " \n"));
        assert_contains(manual, scratch_printf("%.*s", length, text));
        text += length;
    }
    return count;
}

static void the_manual_has_every_command_and_option_of_the_help(void **state)
{
    const char *manual = SHELL("mandoc -T ascii -W warning,stop \"$1\" >page; sed 's/.\b//g' page",
                               SHARE "/man/man1/qprof.1")
                             ->out;
    const char *overview = SHELL("\"$1\" --help | grep '^  [a-z]'", QPROF)->out;
    int option_count = 0, length;

    for (char name[32]; sscanf(overview, "%31s%*[^\n]%n", name, &length) == 1; overview += length) {
        const char *section = strstr(manual, scratch_printf("\n   qprof %s\n", name));
        if (!section)
            fail_test("the manual has no section on %s", name);
        const char *options =
            SHELL("\"$1\" help \"$2\" | sed -n '/--help/d; /^  -\\|^      --/p'", QPROF, name)->out;
        option_count += assert_in_manual(section, options, "--");
    }
    assert_between(option_count, 10, 1000);
}

int main(int argc, char **argv)
{
    static const struct shell bash = {"bash", ". /usr/share/bash-completion/bash_completion"};
    static const struct shell bare_bash = {"bash --norc",
                                           ". <(" BUILD_DIR "/bin/qprof completions bash)", true};
    static const struct shell zsh = {"zsh", "fpath+=(" SHARE
                                            "/zsh/site-functions); autoload compinit; compinit -u"};
    static const struct shell sourced_zsh = {"zsh", "autoload compinit; compinit -u; . <(" BUILD_DIR
                                                    "/bin/qprof completions zsh)"};
    static const struct shell fish = {"fish", ""};
    const struct CMUnitTest tests[] = {
        TEST_WITH(tab_completes_commands_options_and_values, "bash", &bash),
        TEST_WITH(tab_completes_commands_options_and_values, "bash alone", &bare_bash),
        TEST_WITH(tab_completes_commands_options_and_values, "zsh", &zsh),
        TEST_WITH(tab_completes_commands_options_and_values, "zsh, sourced", &sourced_zsh),
        TEST_WITH(tab_completes_commands_options_and_values, "fish", &fish),
        TEST(the_manual_has_every_command_and_option_of_the_help),
    };

    return RUN_TESTS(tests, NULL);
}
