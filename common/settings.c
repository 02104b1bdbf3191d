#include "common/settings.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/notice.h"
#include "common/settings_file.h"
#include "common/value.h"

#define DEFAULT_RING_SIZE (8u << 20)
#define PPM_PER_PERCENT 10000
#define DEFAULT_BUDGET_PPM (INT64_C(5) * PPM_PER_PERCENT)
#define MIN_RING_SIZE (4u << 10)
#define MAX_RING_SIZE (1u << 29)

enum kind {
    FOLDER,
    SWITCH,
    PERCENT,
    RING_KB,
    MILLISECONDS,
    SECONDS,
    BYTES,
};

static const char *const expected[] = {
    [FOLDER] = "a path of at most 4,095 bytes",  [SWITCH] = "1 or 0",
    [PERCENT] = "a percentage such as 5",        [RING_KB] = "a number of KiB",
    [MILLISECONDS] = "a number of milliseconds", [SECONDS] = "a time such as 30, 0.5 or 10min",
    [BYTES] = "a size such as 500M or 2G",
};

static const struct setting {
    const char *key;
    const char *variables[2]; /* the later wins */
    enum kind kind;
    size_t offset;
} table[] = {
#define X(key, name, kind, member)                                                                 \
    {key, {"VK_QPROF_" name, "QPROF_" name}, kind, offsetof(struct settings, member)},
    SETTINGS(X)
#undef X
};

#define SETTING_COUNT (sizeof(table) / sizeof(*table))

/* The game may change its directory before the capture is made. No shell has seen the text. */
static bool read_folder(const char *text, char *folder)
{
    const char *home = secure_getenv("HOME");
    char cwd[PATH_MAX], path[PATH_MAX];
    bool fits;

    if (!strncmp(text, "~/", 2) && home)
        fits = format_path(path, "%s%s", home, text + 1);
    else if (*text != '/' && getcwd(cwd, sizeof(cwd)))
        fits = format_path(path, "%s/%s", cwd, text);
    else
        fits = format_path(path, "%s", text);
    return fits && format_path(folder, "%s", path);
}

static bool read_ring_size(const char *text, uint32_t *size)
{
    int64_t wanted;

    if (!value_number(text, 1024, &wanted))
        return false;
    *size = wanted ? MIN_RING_SIZE : DEFAULT_RING_SIZE;
    while (*size < wanted && *size < MAX_RING_SIZE)
        *size *= 2;
    return true;
}

static bool read_value(enum kind kind, const char *text, void *value)
{
    switch (kind) {
    case FOLDER:
        return read_folder(text, value);
    case SWITCH:
        return value_switch(text, value);
    case PERCENT:
        return value_number(text, PPM_PER_PERCENT, value);
    case RING_KB:
        return read_ring_size(text, value);
    case MILLISECONDS:
        return value_number(text, NS_PER_MS, value);
    case SECONDS:
        return value_seconds(text, value);
    default:
        return value_bytes(text, value);
    }
}

struct settings settings_default(void)
{
    return (struct settings){.ring_size = DEFAULT_RING_SIZE,
                             .labels = true,
                             .display_times = true,
                             .render_passes = true,
                             .budget_ppm = DEFAULT_BUDGET_PPM};
}

void settings_set(struct settings *settings, const char *source, const char *key, const char *text)
{
    /* Settings are read for each instance, and some programs make dozens. */
    static atomic_bool told[SETTING_COUNT + 1];
    size_t i = 0;

    while (i < SETTING_COUNT && strcmp(table[i].key, key) != 0)
        i++;
    if (i < SETTING_COUNT &&
        (!*text || read_value(table[i].kind, text, (char *)settings + table[i].offset)))
        return;
    if (atomic_exchange(&told[i], true))
        return;
    if (i == SETTING_COUNT)
        notice("%s: there is no setting '%.64s'", source, key);
    else
        notice("%s: ignoring '%.64s', since %s takes %s", source, text, key,
               expected[table[i].kind]);
}

static void set_from_file(void *settings, const char *path, const char *key, const char *text)
{
    settings_set(settings, path, key, text);
}

struct settings settings_read(const struct settings *base)
{
    struct settings settings = base ? *base : settings_default();
    const char *origin = secure_getenv("QPROF_ORIGIN_NS");

    settings_files_read(&(struct settings_sink){set_from_file, &settings});
    for (const struct setting *setting = table; setting < table + SETTING_COUNT; setting++) {
        for (size_t i = 0; i < 2; i++) {
            const char *text = secure_getenv(setting->variables[i]);
            if (text)
                settings_set(&settings, setting->variables[i], setting->key, text);
        }
    }
    /* No setting: `qprof record` gives all its processes one beginning. */
    if (origin)
        value_number(origin, 1, &settings.rules.origin_ns);
    return settings;
}
