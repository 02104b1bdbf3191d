/* For LLVM's JIT linker: JIT code calls libc, which calls JIT code. */
#include <stdlib.h>
#include <time.h>

__attribute__((noinline)) long inner(long count)
{
    volatile long sum = 0;

    while (count--)
        sum += count;
    return sum;
}

int compare(const void *a, const void *b)
{
    clock_t end = clock() + CLOCKS_PER_SEC / 5;

    while (clock() < end)
        inner(500000);
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    int numbers[] = {1, 0};

    qsort(numbers, 2, sizeof(*numbers), compare);
    return numbers[0];
}
