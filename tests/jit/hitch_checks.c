#include "hitch_checks.h"

#include <fnmatch.h>

#include "jit_support.h"

#define SLOW_FRAME 30

const char *record_frames(const char *const *command)
{
#ifdef SANITIZER_RUNTIME
    /* For the collector. Loaded any later, it finds its address space taken. V8 reads freed
     * memory as it writes its dump. */
    return record_jit(command, LIST(("LD_PRELOAD=" SANITIZER_RUNTIME),
                                    "ASAN_OPTIONS=detect_leaks=0:poison_heap=0"))
        .capture;
#else
    return record_jit(command, NULL).capture;
#endif
}

static void release(void *json)
{
    json_object_put(json);
}

json_object *find_slow_frame(const char *capture)
{
    const char *text =
        run_ok(&(struct command){.argv = LIST(QPROF, "report", "--json", capture)})->out;
    json_object *root = json_tokener_parse(text), *process, *hitch, *found = NULL;

    scratch_defer(release, root);
    json_foreach (process, member(root, "processes")) {
        json_foreach (hitch, member(process, "hitches")) {
            if (int_member(hitch, "frame") == SLOW_FRAME)
                found = hitch;
        }
    }
    if (!found)
        fail_test("frame %d is no hitch:\n%.3000s", SLOW_FRAME, text);
    return found;
}

void assert_compile_is_blamed(const char *const *command, const char *pattern, bool inferred)
{
    const char *capture = record_frames(command);
    const char *report = run_ok(&(struct command){.argv = LIST(QPROF, "report", capture)})->out;
    json_object *hitch = find_slow_frame(capture);

    if (fnmatch(pattern, text_member(hitch, "jit"), 0))
        fail_test("%s is not blamed:\n%s", pattern, report);
    assert_int_equal(json_object_get_boolean(member(hitch, "jit_inferred")), inferred);
    assert_contains(report, scratch_printf("the runtime's compiler was %smaking %.20s",
                                           inferred ? "probably " : "", text_member(hitch, "jit")));
}
