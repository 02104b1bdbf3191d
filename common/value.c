#include "common/value.h"

#include <stddef.h>

#define MAX_VALUE (INT64_MAX / 4)
#define MAX_DECIMALS_SCALE 1000000

static bool equals(const char *text, const char *lower)
{
    for (; *text && (*text >= 'A' && *text <= 'Z' ? *text + 32 : *text) == *lower; text++)
        lower++;
    return !*text && !*lower;
}

bool value_switch(const char *text, bool *value)
{
    static const char *const words[] = {"0", "1", "false", "true", "off", "on", "no", "yes"};

    for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++) {
        if (equals(text, words[i])) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

struct decimal {
    int64_t whole, fraction, scale;
    const char *rest; /* NULL if there is no number */
};

/* Not strtod(), which follows the game's locale. */
static struct decimal read_decimal(const char *text)
{
    struct decimal number = {.scale = 1};
    int digits = 0;

    for (; *text >= '0' && *text <= '9' && number.whole <= MAX_VALUE / 10; digits++)
        number.whole = number.whole * 10 + (*text++ - '0');
    for (bool has_point = *text == '.' && text++; has_point && *text >= '0' && *text <= '9';
         text++, digits++) {
        if (number.scale < MAX_DECIMALS_SCALE) {
            number.fraction = number.fraction * 10 + (*text - '0');
            number.scale *= 10;
        }
    }
    while (*text == ' ')
        text++;
    number.rest = digits ? text : NULL;
    return number;
}

static bool multiply(struct decimal number, int64_t unit, int64_t *value)
{
    if (number.whole > MAX_VALUE / unit)
        return false;
    *value = number.whole * unit + number.fraction * unit / number.scale;
    return true;
}

bool value_number(const char *text, int64_t unit, int64_t *value)
{
    struct decimal number = read_decimal(text);

    return number.rest && !*number.rest && multiply(number, unit, value);
}

bool value_seconds(const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        int64_t ms;
    } units[] = {{"", 1000}, {"ms", 1}, {"s", 1000}, {"m", 60000}, {"min", 60000}, {"h", 3600000}};
    struct decimal number = read_decimal(text);

    for (size_t i = 0; number.rest && i < sizeof(units) / sizeof(*units); i++) {
        if (equals(number.rest, units[i].name))
            return multiply(number, units[i].ms * 1000000, ns);
    }
    return false;
}

bool value_bytes(const char *text, uint64_t *bytes)
{
    static const char *const units[][3] = {
        {"", "b", "b"},     {"k", "kb", "kib"}, {"m", "mb", "mib"},
        {"g", "gb", "gib"}, {"t", "tb", "tib"},
    };
    struct decimal number = read_decimal(text);
    int64_t value;

    for (size_t i = 0; number.rest && i < sizeof(units) / sizeof(**units); i++) {
        if (equals(number.rest, units[i / 3][i % 3]) &&
            multiply(number, INT64_C(1) << 10 * (i / 3), &value)) {
            *bytes = (uint64_t)value;
            return true;
        }
    }
    return false;
}
