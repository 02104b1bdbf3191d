/* The sources that tell of the machine, on folders laid out as the kernel's. */
#include "fake_machine.h"
#include "import/notes/growths.h"
#include "record/machine/cgroup.h"
#include "record/machine/cpu_sensors.h"
#include "record/machine/cpu_time.h"
#include "record/machine/paging.h"
#include "record/machine/pressure.h"
#include "record/machine/setup.h"
#include "record/machine/watcher.h"

#define CPUS "sys/devices/system/cpu/"
#define PRESSURE                                                                                   \
    "some avg10=0.00 avg60=0.00 avg300=0.00 total=%d\nfull avg10=0.00 avg60=0.00 avg300=0.00 "     \
    "total=7\n"
#define MS(count) ((int64_t)(count)*NS_PER_MS)

static void add_fact(void *facts, const char *key, const char *value)
{
    *(char **)facts = scratch_printf("%s%s=%s;", *(char **)facts, key, value);
}

static const char *read_setup(void)
{
    char *facts = scratch_printf(";");

    machine_setup_read(scratch_dir(), add_fact, &facts);
    return facts;
}

static void the_setup_has_only_what_the_machine_tells(void **state)
{
    put("proc/sys/kernel/split_lock_mitigate", "1\n");
    put("proc/cpuinfo", "flags\t\t: fpu bus_lock_detect\n");
    assert_string_equal(read_setup(), ";");

    put("proc/cpuinfo", "flags\t\t: fpu split_lock_detect avx\n");
    put(CPUS "online", "0-2,5\n");
    put(CPUS "cpu0/cpufreq/energy_performance_preference", "power\n");
    put("sys/devices/system/clocksource/clocksource0/current_clocksource", "hpet\n");
    assert_string_equal(
        read_setup(),
        ";cpu_count=4;clock_source=hpet;energy_preference=power;split_lock_mitigate=1;");
}

static void cores_have_kinds_by_capacity_or_by_intels_lists(void **state)
{
    struct timeline timeline;

    put(CPUS "online", "0-3\n");
    for (int cpu = 0; cpu < 4; cpu++)
        put(scratch_printf(CPUS "cpu%d/cpu_capacity", cpu), "%d\n", 1024 - 20 * cpu);
    assert_lacks(read_setup(), "core_kinds");
    put(CPUS "cpu0/cpu_capacity", "446\n");
    assert_contains(read_setup(), ";core_kinds=EPPP;");

    put("sys/devices/cpu_core/cpus", "0-1\n");
    put("sys/devices/cpu_atom/cpus", "2\n");
    put("sys/devices/cpu_lowpower/cpus", "3,99999\n");
    assert_contains(read_setup(), ";core_kinds=PPEL;");

    timeline_init(&timeline);
    timeline.core_kinds = strtab_add(&timeline.strings, "PPEL");
    assert_int_equal(timeline_core_kind(&timeline, 2), CORE_EFFICIENCY);
    assert_int_equal(timeline_core_kind(&timeline, 4), CORE_UNKNOWN);
    timeline_finish(&timeline);
}

static void put_memory(int step)
{
    put("proc/pressure/cpu", PRESSURE, 500);
    put("proc/pressure/memory", PRESSURE, 1000 + 30 * step);
    put("proc/vmstat",
        "zswpin 9%d\npswpin %d\nallocstall_dma32 %d\nallocstall_normal %d\npgmajfault %d\n"
        "compact_stall %d\n",
        step, 5 * step, step, 10 * step, 7 * step, 100 * step);
}

static void pressure_and_paging_count_from_the_first_reading(void **state)
{
    reading_list *readings = new_readings();
    struct pressure pressure;
    struct paging paging;

    put_memory(1);
    assert_true(pressure_init(&pressure, scratch_dir()) && paging_init(&paging, scratch_dir()));
    for (int step = 1; step <= 2; step++) {
        put_memory(step);
        pressure_read(&pressure, MS(step), readings);
        paging_read(&paging, MS(step), readings);
    }
    assert_int_equal(sum_of(readings, NOTED_CPU_PRESSURE, ""), 0);
    assert_int_equal(sum_of(readings, NOTED_MEMORY_PRESSURE, ""), 30000);
    assert_int_equal(sum_of(readings, NOTED_IO_PRESSURE, ""), -1);
    assert_int_equal(sum_of(readings, NOTED_RECLAIM_STALLS, ""), 111);
    assert_int_equal(sum_of(readings, NOTED_SWAP_INS, ""), 5);
    assert_int_equal(sum_of(readings, NOTED_MAJOR_FAULTS, ""), 7);
    pressure_finish(&pressure);
    paging_finish(&paging);
}

static void a_cgroup_is_followed_and_so_is_the_quota_above_it(void **state)
{
    reading_list *readings = new_readings();
    struct cgroup cgroup;

    cgroup_init(&cgroup, scratch_dir());
    put("proc/7/cgroup", "0::/\n");
    put("sys/fs/cgroup/memory.pressure", PRESSURE, 1);
    assert_false(cgroup_follow(&cgroup, 7));

    put("proc/7/cgroup", "0::/user.slice/game.scope\n");
    put("sys/fs/cgroup/user.slice/game.scope/cgroup.events", "populated 1\n");
    put("sys/fs/cgroup/user.slice/game.scope/cpu.stat", "usage_usec 5\n");
    for (int step = 1; step <= 2; step++) {
        put("sys/fs/cgroup/user.slice/game.scope/memory.pressure", PRESSURE, 4 * step);
        put("sys/fs/cgroup/user.slice/cpu.stat", "nr_periods 9\nthrottled_usec %d\n", 60 * step);
        assert_true(cgroup_follow(&cgroup, 7));
        cgroup_read(&cgroup, MS(1000 * step), readings);
    }
    assert_int_equal(sum_of(readings, NOTED_THROTTLED_TIME, ""), 60000);
    assert_int_equal(sum_of(readings, NOTED_CGROUP_MEMORY_PRESSURE, ""), 4000);

    put("proc/7/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/old\n0::/\n");
    for (int step = 3; step <= 4; step++) {
        put("sys/fs/cgroup/cpu/old/cpu.stat", "nr_periods 9\nthrottled_time %d\n", 5 * step);
        assert_true(cgroup_follow(&cgroup, 7));
        cgroup_read(&cgroup, MS(1000 * step), readings);
    }
    assert_int_equal(sum_of(readings, NOTED_THROTTLED_TIME, ""), 60005);
    cgroup_finish(&cgroup);
}

static void the_fastest_clock_and_the_heat_are_read(void **state)
{
    reading_list *readings = new_readings();
    struct cpu_sensors sensors;

    put(CPUS "online", "0-1\n");
    put(CPUS "cpu0/cpufreq/scaling_cur_freq", "800000\n");
    put(CPUS "cpu1/cpufreq/scaling_cur_freq", "4200123\n");
    put(CPUS "cpu1/thermal_throttle/core_throttle_count", "3\n");
    put("sys/class/hwmon/hwmon0/name", "nvme\n");
    put("sys/class/hwmon/hwmon0/temp1_input", "40000\n");
    put("sys/class/hwmon/hwmon1/name", "coretemp\n");
    put("sys/class/hwmon/hwmon1/temp1_input", "97000\n");
    cpu_sensors_init(&sensors, scratch_dir());
    assert_true(cpu_sensors_read_clock(&sensors, MS(1), readings));
    assert_true(cpu_sensors_read_heat(&sensors, MS(1), readings));
    put(CPUS "cpu1/thermal_throttle/core_throttle_count", "5\n");
    cpu_sensors_read_heat(&sensors, MS(2), readings);
    cpu_sensors_finish(&sensors);

    assert_int_equal(last_of(readings, NOTED_CPU_CLOCK), 4200);
    assert_int_equal(last_of(readings, NOTED_CPU_TEMPERATURE), 97);
    assert_int_equal(sum_of(readings, NOTED_HEAT_THROTTLES, ""), 2);
}

/* Of four CPUs, two are busy for half a second, and no process is to be seen. */
static void the_time_of_hidden_processes_goes_to_the_others(void **state)
{
    reading_list *readings = new_readings();
    struct cpu_time time;
    int idle = 1000, steal = 50;

    put(CPUS "online", "0-3\n");
    put("proc/stat", "cpu  1 1 1 %d 0 0 0 %d 0 0\n", idle, steal);
    assert_true(cpu_time_init(&time, scratch_dir(), 7, MS(100000)));
    for (int ms = 20; ms <= 3000; ms += 20) {
        bool is_busy = ms > 1500 && ms <= 2000;
        idle += is_busy ? 3 : 8;
        steal += is_busy;
        put("proc/stat", "cpu  1 1 1 %d 0 0 0 %d 0 0\n", idle, steal);
        cpu_time_read(&time, MS(100000 + ms), readings);
    }
    cpu_time_finish(&time);

    assert_between(sum_of(readings, NOTED_CPU_TIME_OF, MACHINE_OTHERS), MS(950), MS(1000));
    assert_int_equal(sum_of(readings, NOTED_STEAL_TIME, ""), MS(250));
    vec_foreach (reading, readings) {
        if (reading->value)
            assert_between(reading->since_ns, MS(101480), MS(102000));
    }
}

static void the_recorder_is_named_if_it_is_busy_and_is_never_another_program(void **state)
{
    reading_list *readings = new_readings();
    struct shares shares = {.counter = NOTED_CPU_TIME_OF};

    for (int ms = 1000; ms < 3000; ms += 25) {
        shares_add(&shares, &(struct program_name){"qprof's recorder"}, MS(ms), MS(ms + 25),
                   ms < 2000 ? MS(1) : MS(20));
        shares_collect(&shares, readings);
    }
    shares_finish(&shares);
    assert_int_equal(sum_of(readings, NOTED_CPU_TIME_OF, MACHINE_OTHERS), -1);
    assert_int_equal(sum_of(readings, NOTED_CPU_TIME_OF, "qprof's recorder"), MS(800));
}

static void only_a_real_share_earns_a_name(void **state)
{
    reading_list *readings = new_readings();
    struct shares shares = {.counter = NOTED_CPU_TIME_OF};

    for (int ms = 1000; ms < 11000; ms += 25) {
        shares_add(&shares, &(struct program_name){"chat"}, MS(ms), MS(ms + 25), MS(2));
        for (int i = 0; i < 4; i++)
            shares_add(&shares, &(struct program_name){"cc1"}, MS(ms), MS(ms + 25), MS(5));
        shares_collect(&shares, readings);
    }
    shares_finish(&shares);
    assert_int_equal(sum_of(readings, NOTED_CPU_TIME_OF, "chat"), -1);
    assert_int_equal(sum_of(readings, NOTED_CPU_TIME_OF, MACHINE_OTHERS), MS(800));
    assert_int_equal(sum_of(readings, NOTED_CPU_TIME_OF, "cc1"), MS(8000));
}

static void a_name_is_whole_and_has_no_arguments(void **state)
{
    static const struct {
        struct proc_stat process;
        const char *file, *name;
    } cases[] = {
        {{1, .name = "npm run secret"}, "/usr/bin/node", "node"},
        {{2, .name = "sshd: alice"}, NULL, "sshd"},
        {{3, .name = "fossilize_repla"}, "/steam/fossilize_replay (deleted)", "fossilize_replay"},
        {{4, .name = "EpicWebHelper.e"}, "/wine/wine64-preloader", "EpicWebHelper.e"},
        {{5, .name = "kworker/u32:1-e", .is_kernel = true}, NULL, "[kworker]"},
    };

    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        if (cases[i].file)
            put_link(scratch_printf("proc/%d/exe", (int)cases[i].process.pid), cases[i].file);
        struct program_name name = program_name_of(scratch_dir(), &cases[i].process);
        assert_string_equal(name.text, cases[i].name);
    }
}

static void missing_sources_are_listed(void **state)
{
    struct machine_log log = {.lock = PTHREAD_MUTEX_INITIALIZER};

    put_memory(1);
    char *missing =
        watcher_destroy(watcher_create(&(struct watching){scratch_dir(), 7, .log = &log}));
    assert_string_equal(missing, "busy time, cgroup, CPU clock, CPU heat, GPU");
    assert_int_equal(sum_of(&log.incoming, NOTED_SWAP_INS, ""), 0);
    vec_finish(&log.incoming);
    free(missing);
}

static void spans_that_overlap_add_up_and_leave_the_rest_flat(void **state)
{
    struct timeline timeline;
    growth_list growths = {0};

    timeline_init(&timeline);
    const struct counter *counter = timeline_owned_counter(&timeline, 0, 0, "n", "", COUNTER_TOTAL);
    counter_id id = (counter_id)(counter - timeline.counters.items);
    growths_add(&growths, id, (struct span){900, 1000}, 400);
    growths_add(&growths, id, (struct span){150, 200}, 100);
    growths_add(&growths, id, (struct span){100, 300}, 200);
    growths_finish(&growths, &timeline);

    assert_int_equal(counter_growth(counter, 0, 150), 50);
    assert_int_equal(counter_growth(counter, 150, 200), 150);
    assert_true(counter_growth(counter, 300, 900) == 0);
    assert_int_equal(counter_at(counter, 2000), 700);
    timeline_finish(&timeline);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_setup_has_only_what_the_machine_tells),
        TEST(cores_have_kinds_by_capacity_or_by_intels_lists),
        TEST(pressure_and_paging_count_from_the_first_reading),
        TEST(a_cgroup_is_followed_and_so_is_the_quota_above_it),
        TEST(the_fastest_clock_and_the_heat_are_read),
        TEST(the_time_of_hidden_processes_goes_to_the_others),
        TEST(the_recorder_is_named_if_it_is_busy_and_is_never_another_program),
        TEST(only_a_real_share_earns_a_name),
        TEST(a_name_is_whole_and_has_no_arguments),
        TEST(missing_sources_are_listed),
        TEST(spans_that_overlap_add_up_and_leave_the_rest_flat),
    };

    return RUN_TESTS(tests, NULL);
}
