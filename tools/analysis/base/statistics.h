/* Order statistics of short lists of numbers. */
#pragma once

#include "report/frames.h"
#include "util/vec.h"

typedef VEC(double) number_list;

void numbers_sort(number_list *numbers);

/* These need sorted numbers, and give NAN for none. */

/* The smallest number that at least `share` of them do not exceed. */
double numbers_quantile(const number_list *sorted, double share);
/* The mean of the largest `share` of them, or of the largest one where that is fewer. */
double numbers_top_mean(const number_list *sorted, double share);

/* Sorts the numbers. */
struct distribution numbers_distribution(number_list *numbers);
