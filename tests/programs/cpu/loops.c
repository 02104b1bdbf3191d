/* Loops for the test of spins, which reads their code as built in several ways. Only those named
 * spin_* wait for another thread. */
#include <stddef.h>

#define LOAD(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)

struct node {
    struct node *next;
    int key;
};

static volatile int global_flag;

void spin_on_global(void)
{
    while (!global_flag)
        continue;
}

void spin_on_bit(const unsigned char *flags)
{
    while (LOAD(flags) & 4)
        continue;
}

void spin_on_two(struct node *node, int wanted)
{
    while (LOAD(&node->key) < wanted) {
        if (LOAD(&node->next))
            break;
    }
}

void spin_with_pause(int *flag)
{
    while (!LOAD(flag))
        __builtin_ia32_pause();
}

void spin_for_a_while(int *flag)
{
    for (int i = 0; i < 4000 && !LOAD(flag); i++)
        __builtin_ia32_pause();
}

void spin_on_exchange(int *lock)
{
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
        continue;
}

void spin_on_compare(int *lock)
{
    while (!__sync_bool_compare_and_swap(lock, 0, 1))
        continue;
}

size_t work_length(const volatile char *text)
{
    size_t length = 0;

    while (text[length])
        length++;
    return length;
}

void work_copy(volatile char *to, const char *from, size_t size)
{
    while (size--)
        *to++ = *from++;
}

unsigned work_sum(const volatile unsigned *value, unsigned limit)
{
    unsigned sum = 0;

    while (sum < limit)
        sum += *value;
    return sum;
}

struct node *work_search(struct node *node, int key)
{
    while (node->key != key)
        node = node->next;
    return node;
}

unsigned work_until_told(unsigned seed)
{
    while (!global_flag)
        seed = (seed << 5) + seed + 1;
    return seed;
}

void work_store(volatile int *out)
{
    while (!global_flag)
        *out = 1;
}

void work_call(void (*job)(void))
{
    while (!global_flag)
        job();
}

void work_update(int *value)
{
    int old;

    do
        old = LOAD(value);
    while (!__sync_bool_compare_and_swap(value, old, old ^ 9));
}
