#include "cli/options/suggestion.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "util/alloc.h"

#define LONGEST_WORD 32
#define SHORTEST_PREFIX 2

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* In letters added, dropped, changed, or swapped with a neighbour. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            cost[i][j] = i + j;
            if (i && j)
                cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
    size_t typed_length = strlen(suggestion->typed), length = strlen(name);
    size_t shorter = MIN(typed_length, length), longer = MAX(typed_length, length);

    if (longer > LONGEST_WORD)
        return;

    size_t distance = edit_distance(suggestion->typed, typed_length, name, length);
    bool is_prefix = shorter >= SHORTEST_PREFIX && !strncasecmp(suggestion->typed, name, shorter);
    if ((is_prefix || distance <= longer / 3) &&
        (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}
