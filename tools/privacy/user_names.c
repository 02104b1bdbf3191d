#include "privacy/user_names.h"

#include <pwd.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"

#define MASK 'x'
#define MIN_WORD_SIZE 5
/* Each part of a path is compared with each name, and a stranger's file may hold any number. */
#define MAX_NAMES 64

#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){__VA_ARGS__, NULL})

struct word {
    char *at;
    size_t size;
};

/* What the parts of a path so far say of its next one. */
struct path {
    bool is_absolute, has_begun;
    bool at_root;
    bool in_system, in_home;
    enum {
        NEXT_IS_ANY,
        NEXT_MAY_BE_USER,
        NEXT_IS_USER,
        NEXT_IS_WINDOWS_USER,
    } next;
};

static bool is_letter(char byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static bool is_name_byte(char byte)
{
    return is_letter(byte) || (byte >= '0' && byte <= '9') || byte & 0x80 ||
           (byte && strchr("._-@$+", byte));
}

static bool is_separator(char byte)
{
    return byte == '/' || byte == '\\';
}

static bool ends_path(char byte)
{
    return (unsigned char)byte < ' ' || byte == '"';
}

static bool equals(struct word word, const char *text)
{
    return strlen(text) == word.size && !strncasecmp(word.at, text, word.size);
}

static bool is_one_of(struct word word, const char *const *texts)
{
    while (*texts && !equals(word, *texts))
        texts++;
    return *texts;
}

static void learn(struct user_names *names, struct word name)
{
    if (names->known.strings.count < MAX_NAMES &&
        !IS_ONE_OF(name, ".", "..", "admin", "build", "builder", "debian", "deck", "default", "dev",
                   "game", "gamer", "games", "guest", "home", "nobody", "player", "public", "root",
                   "runner", "shared", "steam", "steamuser", "test", "ubuntu", "user"))
        strtab_add_sized(&names->known, name.at, name.size);
}

/* Reports show these, as the names of modules and beside functions. */
static bool is_code_file(struct word name)
{
    for (size_t i = 0; i < name.size; i++) {
        struct word suffix = {name.at + i + 1, 0};

        if (name.at[i] != '.')
            continue;
        while (i + 1 + suffix.size < name.size && is_letter(suffix.at[suffix.size]))
            suffix.size++;
        if (IS_ONE_OF(suffix, "so", "exe", "dll", "c", "cc", "cpp", "cxx", "h", "hpp", "inl", "rs",
                      "cs", "go", "zig", "java", "js", "py", "rb", "lua"))
            return true;
    }
    return false;
}

static void hide_word(struct word part, const char *name)
{
    size_t size = strlen(name);

    for (size_t i = 0; i + size <= part.size; i++) {
        if ((!i || !is_letter(part.at[i - 1])) && !strncasecmp(part.at + i, name, size) &&
            (i + size == part.size || !is_letter(part.at[i + size])))
            memset(part.at + i, MASK, size);
    }
}

static size_t leading_name_size(struct word part)
{
    size_t size = 0;

    while (size < part.size && (is_name_byte(part.at[size]) || part.at[size] == '\\'))
        size++;
    return size;
}

static void hide_known(const struct user_names *names, struct word part, bool is_folder,
                       bool with_short_names)
{
    struct word whole = {part.at, is_folder ? part.size : leading_name_size(part)};

    if (!is_folder && is_code_file(part))
        return;
    vec_foreach (name, &names->known.strings) {
        if (strlen(*name) >= MIN_WORD_SIZE)
            hide_word(part, *name);
        else if (with_short_names && equals(whole, *name))
            memset(whole.at, MASK, whole.size);
    }
}

static void take_part(struct user_names *names, struct path *path, struct word part, bool is_folder)
{
    /* Only Windows has names with spaces. */
    struct word name = {part.at, path->next == NEXT_IS_WINDOWS_USER && is_folder
                                     ? part.size
                                     : leading_name_size(part)};

    /* "min/max/mean" is no path, so only long names are sought in the middle of relative ones. */
    bool may_be_path = path->is_absolute || (path->has_begun && is_folder);

    if (path->next >= NEXT_IS_USER)
        learn(names, name);
    if (path->next >= NEXT_IS_USER || (path->next == NEXT_MAY_BE_USER && is_folder)) {
        memset(name.at, MASK, name.size);
        path->in_home = true;
    } else if (may_be_path && !path->in_system) {
        hide_known(names, part, is_folder, path->is_absolute);
    }
    path->has_begun = true;

    if (equals(part, "home"))
        path->next = path->at_root ? NEXT_IS_USER : path->in_home ? NEXT_IS_ANY : NEXT_MAY_BE_USER;
    else if (path->at_root && equals(part, "media"))
        path->next = NEXT_IS_USER;
    else if (path->at_root && equals(part, "users"))
        path->next = NEXT_IS_WINDOWS_USER;
    else
        path->next = NEXT_IS_ANY;
    path->in_system |= path->at_root && IS_ONE_OF(part, "usr", "lib", "lib32", "lib64", "sys");
    /* Homes are also under /var, and Steam's container shows the host's files under /run/host. */
    path->at_root &= IS_ONE_OF(part, "run", "host", "var", "unix", "..");
}

/* Whether the separator after `before` is a root: "=/", "C:\", "drive_c/" or "../", but not "a/".
 */
static bool leads_to_root(struct word before)
{
    struct word last = {before.at + before.size, 0};

    while (last.size < before.size && is_name_byte(last.at[-1]))
        last.at--, last.size++;
    if (!last.size)
        return !before.size || !strchr(")]", last.at[-1]);
    return IS_ONE_OF(last, ".", "..", "drive_c");
}

/* Wine's log and JSON double each backslash. There a single one begins a character's code. */
static struct word next_part(char *at, const char *end, bool is_escaped)
{
    struct word part = {at, 0};

    for (; at < end && !ends_path(*at); at++, part.size++) {
        bool is_code = is_escaped && *at == '\\' && at + 1 < end && is_name_byte(at[1]);
        if (is_separator(*at) && !is_code)
            break;
    }
    return part;
}

void user_names_hide(struct user_names *names, char *text, size_t size)
{
    const char *end = text + size;
    struct path path = {0};
    bool is_escaped = false;

    for (char *at = text; at < end;) {
        struct word part = next_part(at, end, is_escaped);
        char *after = at + part.size;
        bool is_folder = after < end && is_separator(*after);
        bool is_root = is_folder && leads_to_root(part);

        if (part.size)
            take_part(names, &path, part, is_folder && !is_root);
        for (at = after + 1; is_folder && at < end && is_separator(*at);)
            at++;
        is_escaped = is_folder && at - after > 1 && *after == '\\';
        if (!is_folder || (at < end && *at == ' '))
            path = (struct path){0};
        else if (is_root)
            path = (struct path){.is_absolute = true, .at_root = true};
    }
}

void user_names_hide_file_name(const struct user_names *names, char *name)
{
    hide_known(names, (struct word){name, strlen(name)}, false, true);
}

/* A home such as /tmp or /nonexistent is nobody's, and Snap's lies inside the real one. */
void user_names_hide_home(struct user_names *names, char *home)
{
    size_t size = strlen(home);

    while (size && home[size - 1] == '/')
        size--;

    char *slash = memrchr(home, '/', size);
    if (slash && slash != home && !strstr(home, "/snap/"))
        learn(names, (struct word){slash + 1, size - (size_t)(slash + 1 - home)});
    user_names_hide(names, home, size);
}

static void add_name(struct user_names *names, char *name)
{
    if (name)
        learn(names, (struct word){name, strlen(name)});
}

static void add_home(struct user_names *names, const char *home)
{
    char *copy = xstrdup(home ? home : "");

    user_names_hide_home(names, copy);
    free(copy);
}

static void add_account(struct user_names *names, uid_t uid)
{
    struct passwd entry, *account = NULL;
    char texts[16384];

    getpwuid_r(uid, &entry, texts, sizeof(texts), &account);
    if (account) {
        add_name(names, account->pw_name);
        add_home(names, account->pw_dir);
    }
}

void user_names_add_accounts(struct user_names *names, const char *const *paths, size_t count)
{
    struct stat status;

    add_name(names, getenv("USER"));
    add_name(names, getenv("LOGNAME"));
    add_name(names, getenv("SUDO_USER"));
    add_home(names, getenv("HOME"));
    add_account(names, getuid());
    for (size_t i = 0; i < count; i++) {
        if (!stat(paths[i], &status))
            add_account(names, status.st_uid);
    }
}

void user_names_finish(struct user_names *names)
{
    strtab_finish(&names->known);
}
