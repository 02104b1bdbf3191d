/* A submit passes through a dozen files, whose calls to each other cost as much as their work. With
 * link-time optimisation, a HOT_PATH function takes in all that it calls, but for RARE_PATH ones.
 */
#pragma once

#define HOT_PATH __attribute__((flatten))
/* The same, and no other takes it in. */
#define SEPARATE_HOT_PATH __attribute__((flatten, noinline))
#define RARE_PATH __attribute__((noinline, cold))
