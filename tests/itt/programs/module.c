/* Code that needs no relocation, and that only its unwind table leads out of. */
static __attribute__((noinline)) void module_inner(long count)
{
    volatile long scratch[32];

    for (scratch[7] = 0; scratch[7] < count; scratch[7]++)
        continue;
}

void module_outer(long count)
{
    module_inner(count);
    __asm__ volatile("");
}
