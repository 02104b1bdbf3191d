#include "analysis/base/statistics.h"

#include <math.h>

#include "util/alloc.h"

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

void numbers_sort(number_list *numbers)
{
    vec_sort(numbers, compare_numbers);
}

/* At least 1. The margin keeps 0.07 * 100 from rounding up to 8. */
static size_t count_of_share(size_t count, double share)
{
    return (size_t)MAX(ceil((double)count * share - 1e-9), 1);
}

double numbers_quantile(const number_list *sorted, double share)
{
    return sorted->count ? sorted->items[count_of_share(sorted->count, share) - 1] : (double)NAN;
}

double numbers_top_mean(const number_list *sorted, double share)
{
    size_t count = count_of_share(sorted->count, share);
    double sum = 0;

    if (!sorted->count)
        return (double)NAN;
    for (size_t i = sorted->count - count; i < sorted->count; i++)
        sum += sorted->items[i];
    return sum / (double)count;
}

struct distribution numbers_distribution(number_list *numbers)
{
    numbers_sort(numbers);
    return (struct distribution){
        .count = numbers->count,
        .mean = numbers_top_mean(numbers, 1),
        .p50 = numbers_quantile(numbers, 0.5),
        .p90 = numbers_quantile(numbers, 0.9),
        .p95 = numbers_quantile(numbers, 0.95),
        .p99 = numbers_quantile(numbers, 0.99),
        .p999 = numbers_quantile(numbers, 0.999),
        .max = numbers_quantile(numbers, 1),
    };
}
