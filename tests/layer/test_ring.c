/* The ring between the hooks and the writer thread. */
#include "support/unit.h"

#include <pthread.h>
#include <sched.h>

#include "recorder/ring.h"

#define CAPACITY 4096
#define WRITERS 4
#define RECORDS_EACH 5000

static struct ring ring;

static void finish_ring(void *unused)
{
    ring_finish(&ring);
}

static void init_ring(void)
{
    assert_true(ring_init(&ring, CAPACITY, true));
    scratch_defer(finish_ring, NULL);
}

static bool put(uint16_t type, size_t size, uint64_t fill)
{
    struct sb_record *record = ring_reserve(&ring, type, size);

    for (size_t i = 1; record && i < size / 8; i++)
        ((uint64_t *)record)[i] += fill;
    if (record)
        ring_commit(record);
    return record;
}

static uint32_t drain(void)
{
    struct ring_span span = ring_peek(&ring, UINT32_MAX);

    ring_consume(&ring, span);
    return span.count;
}

static void the_reader_stops_at_a_record_that_is_not_committed(void **state)
{
    init_ring();
    assert_true(put(1, 16, 1));
    struct sb_record *slow = ring_reserve(&ring, 2, 16);
    assert_true(put(3, 16, 1));

    assert_int_equal(drain(), 1);
    assert_int_equal(drain(), 0);
    ring_commit(slow);
    assert_int_equal(drain(), 2);
}

static void a_full_ring_drops_and_counts_new_records(void **state)
{
    init_ring();
    for (int i = 0; i < CAPACITY / 64 + 3; i++)
        assert_int_equal(put(1, 64, 1), i < CAPACITY / 64);
    assert_int_equal(ring.dropped, 3);
    assert_int_equal(drain(), CAPACITY / 64);
    assert_true(put(1, 64, 1));
}

static void a_record_of_over_half_the_ring_is_dropped(void **state)
{
    init_ring();
    assert_false(put(1, CAPACITY / 2 + 8, 1));
    assert_false(put(1, SIZE_MAX - 7, 1));
    assert_int_equal(ring.dropped, 2);
}

static void a_record_is_never_split_by_the_end(void **state)
{
    init_ring();
    assert_true(put(1, 1600, 1) && put(1, 1600, 1));
    assert_int_equal(drain(), 2);
    assert_true(put(2, 1600, 5));

    struct ring_span span = ring_peek(&ring, UINT32_MAX);
    assert_ptr_equal(span.bytes, ring.bytes);
    assert_int_equal(span.size, 1600);
    assert_int_equal(((uint64_t *)span.bytes)[1], 5);
}

static void *write_records(void *writer)
{
    for (uint64_t number = 1; number <= RECORDS_EACH; number++) {
        while (!put((uint16_t)(uintptr_t)writer, 16 + number % 7 * 8, number))
            sched_yield();
    }
    return NULL;
}

static void records_of_many_threads_arrive_whole_and_in_order(void **state)
{
    uint64_t last[WRITERS] = {0}, count = 0, wrong = 0;
    pthread_t threads[WRITERS];

    init_ring();
    for (uintptr_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, write_records, (void *)i), 0);
    while (count < WRITERS * RECORDS_EACH) {
        struct ring_span span = ring_peek(&ring, UINT32_MAX);
        for (uint32_t at = 0; at < span.size; count++) {
            const struct sb_record *record = (const struct sb_record *)(span.bytes + at);
            uint64_t number = ++last[record->type];
            for (size_t i = 1; i < record->size / 8; i++)
                wrong += ((const uint64_t *)record)[i] != number;
            at += record->size;
        }
        ring_consume(&ring, span);
        if (!span.size)
            sched_yield();
    }
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(wrong, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_reader_stops_at_a_record_that_is_not_committed),
        TEST(a_full_ring_drops_and_counts_new_records),
        TEST(a_record_of_over_half_the_ring_is_dropped),
        TEST(a_record_is_never_split_by_the_end),
        TEST(records_of_many_threads_arrive_whole_and_in_order),
    };

    return RUN_TESTS(tests, NULL);
}
