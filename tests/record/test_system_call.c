/* Sleeps in calls that this machine may lack. Their arguments point into the test's own memory. */
#include "support/unit.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/proc/system_call.h"

#define FUTEX_WAITV 449

static struct sleep_reason explain(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    struct sleep_reason reason;

    system_call_explain(&(struct system_call){number, {a, b, c, d}}, &unwind_x86_64, getpid(),
                        gettid(), &reason);
    return reason;
}

static void an_ntsync_wait_is_a_futex_with_its_own_timeout(void **state)
{
    int object = 7;
    uint64_t wait[5] = {UINT64_MAX, (uintptr_t)&object, 1};
    struct sleep_reason reason = explain(SYS_ioctl, 0, 0xc0284e82, (uintptr_t)wait, 0);

    assert_true(reason.cause == NOTED_FUTEX && reason.is_untimed && reason.object == 8);
    wait[0] = 1000;
    wait[2] = 2;
    reason = explain(SYS_ioctl, 0, 0xc0284e83, (uintptr_t)wait, 0);
    assert_true(reason.cause == NOTED_FUTEX && !reason.is_untimed && !reason.object);
}

static void an_fsync_wait_has_the_address_of_its_one_futex(void **state)
{
    uint64_t entry[3] = {0, 0x12340};
    struct sleep_reason reason = explain(FUTEX_WAITV, (uintptr_t)entry, 1, 0, 0);

    assert_string_equal(reason.call, "futex_waitv");
    assert_true(reason.cause == NOTED_FUTEX && reason.is_untimed && reason.object == 0x12340);
    assert_false(explain(FUTEX_WAITV, (uintptr_t)entry, 1, 0, (uintptr_t)entry).is_untimed);
}

static void no_thread_is_expected_to_end_a_wait_for_a_device(void **state)
{
    struct pollfd device = {open("/dev/null", O_RDONLY | O_CLOEXEC)};
    struct sleep_reason polled = explain(SYS_poll, (uintptr_t)&device, 1, UINT32_MAX, 0);

    assert_true(polled.cause == NOTED_DEVICE && !polled.is_untimed);
    assert_string_equal(polled.file, "/dev/null");
    assert_int_equal(explain(SYS_ioctl, (uint64_t)device.fd, 1, 0, 0).cause, NOTED_DEVICE);
    close(device.fd);
}

static void a_futex_that_is_no_mutex_has_no_owner(void **state)
{
    uint32_t words[5] = {2, 0, (uint32_t)getpid(), 1};

    assert_int_equal(explain(SYS_futex, (uintptr_t)words, 128, 2, 0).owner, getpid());
    assert_int_equal(explain(SYS_futex, (uintptr_t)words, 128, 0, 0).owner, 0);
    words[2] = (uint32_t)getppid();
    assert_int_equal(explain(SYS_futex, (uintptr_t)words, 128, 2, 0).owner, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(an_ntsync_wait_is_a_futex_with_its_own_timeout),
        TEST(an_fsync_wait_has_the_address_of_its_one_futex),
        TEST(no_thread_is_expected_to_end_a_wait_for_a_device),
        TEST(a_futex_that_is_no_mutex_has_no_owner),
    };

    return RUN_TESTS(tests, NULL);
}
