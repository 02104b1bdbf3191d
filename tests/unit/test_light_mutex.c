/* The lock of a queue. */
#include "support/unit.h"

#include <pthread.h>
#include <sched.h>

#include "light_mutex.h"

#define THREADS 4
#define TURNS_EACH 2000

static struct light_mutex mutex;
static int turns;

/* It gives up the CPU while it holds the mutex, so that the others go to sleep on it. */
static void *take_turns(void *unused)
{
    for (int i = 0; i < TURNS_EACH; i++) {
        light_mutex_lock(&mutex);
        int before = turns;
        sched_yield();
        turns = before + 1;
        light_mutex_unlock(&mutex);
    }
    return NULL;
}

static void threads_take_turns_and_none_sleeps_for_ever(void **state)
{
    pthread_t threads[THREADS];

    light_mutex_lock(&mutex);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_turns, NULL), 0);
    while (mutex.state != LIGHT_MUTEX_AWAITED)
        sched_yield();
    assert_int_equal(turns, 0);
    light_mutex_unlock(&mutex);

    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(turns, THREADS * TURNS_EACH);
    assert_int_equal(mutex.state, LIGHT_MUTEX_FREE);
}

static void a_waiter_that_an_unlock_overlooked_goes_on(void **state)
{
    pthread_t thread;

    turns = 0;
    light_mutex_lock(&mutex);
    assert_int_equal(pthread_create(&thread, NULL, take_turns, NULL), 0);
    while (mutex.state != LIGHT_MUTEX_AWAITED)
        sched_yield();
    usleep(20000);
    mutex.state = LIGHT_MUTEX_FREE;

    pthread_join(thread, NULL);
    assert_int_equal(turns, TURNS_EACH);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(threads_take_turns_and_none_sleeps_for_ever),
        TEST(a_waiter_that_an_unlock_overlooked_goes_on),
    };

    alarm(120); /* the failure is a hang */
    return RUN_TESTS(tests, NULL);
}
