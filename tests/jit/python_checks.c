#include "python_checks.h"

#include "jit_support.h"

void python_functions_appear_among_native_frames(void **state)
{
    struct trace *trace =
        convert(LIST(record_jit(LIST(*state, SCRIPT("frames.py")), NULL).capture), NULL);

    assert_stack_share(trace, "*;py::spin:*",
                       ";_start;*;py::main:*;builtin_sorted*;py::weigh:*;py::spin:*", 0.99);
    assert_string_equal(trace->warnings, "");
}

static json_object *instruction_at(json_object *code, int64_t offset)
{
    json_object *instruction;

    json_foreach (instruction, member(code, "instructions")) {
        if (int_member(instruction, "offset") == offset)
            return instruction;
    }
    fail_test("no instruction starts at %d", (int)offset);
}

/* The trace's only multiplication is the one in scale(), which it has inlined. */
static void assert_multiply_is_beside_its_micro_op(json_object *trace)
{
    json_object *note, *instruction, *owner = NULL, *multiply = NULL;

    json_foreach (instruction, member(trace, "instructions")) {
        if (strstr(text_member(instruction, "text"), "mulsd"))
            multiply = instruction;
    }
    assert_non_null(multiply);
    json_foreach (note, member(trace, "notes")) {
        assert_non_null(member(note, "offset"));
        instruction_at(trace, int_member(note, "offset"));
        if (int_member(note, "offset") <= int_member(multiply, "offset"))
            owner = note;
    }
    assert_contains(text_member(owner, "text"), "_BINARY_OP_MULTIPLY_FLOAT");
    assert_int_equal(int_member(multiply, "line"), 9);
}

void python_traces_have_names_lines_and_micro_ops(void **state)
{
    struct recorded python =
        record_jit(LIST(*state, "-m", "qprof_jit", SCRIPT("traces.py"), "fork"), NULL);
    json_object *processes = jit_processes(LIST(python.capture, "--dump", "crunch")), *process;

    assert_int_equal(json_object_array_length(processes), 2);
    json_foreach (process, processes) {
        json_object *trace = hottest_code(process, "py::trace::crunch:*/traces.py:17:*");
        assert_string_equal(text_member(trace, "tier"), "trace");
        assert_between(int_member(trace, "samples"), 20, INT32_MAX);
        assert_multiply_is_beside_its_micro_op(trace);
    }

    const struct process *dump = run_jit(LIST(python.capture, "--dump", "py::trace::crunch"));
    assert_contains(dump->out, "; traces.py:9  return value * 0.5 + 1.0\n");
    assert_contains(dump->out, "  _JUMP_TO_TOP\n");
    assert_string_equal(dump->err, "");
}

static size_t count_with(json_object *array, const char *key, const char *name)
{
    json_object *item;
    size_t count = 0;

    json_foreach (item, array)
        count += !strcmp(text_member(item, key), name);
    return count;
}

void each_side_trace_has_its_own_name_and_an_exit_that_leads_to_it(void **state)
{
    struct recorded python = record_jit(LIST(*state, "-m", "qprof_jit", SCRIPT("exits.py")), NULL);
    json_object *codes = member(jit_process(LIST(python.capture)), "code"), *side, *code, *exit;
    size_t numbered = 0, branches = 0;

    json_foreach (side, codes) {
        const char *name = text_member(side, "name");
        size_t ways_in = 0;
        if (!strstr(name, "py::side-trace::sort_out"))
            continue;

        json_foreach (code, codes)
            ways_in += count_with(member(code, "exits"), "to", name);
        assert_int_equal(ways_in, 1);
        assert_int_equal(count_with(codes, "name", name), 1);
        assert_between(int_member(side, "line"), 6, 10);
        numbered += strstr(name, "#2") != NULL;
    }
    json_foreach (
        exit,
        member(hottest_code(jit_process(LIST(python.capture)), "py::trace::sort_out:*"), "exits"))
        branches += int_member(exit, "line") == 8 && strstr(text_member(exit, "guard"), "_GUARD_");
    assert_int_not_equal(numbered, 0);
    assert_int_not_equal(branches, 0);
    assert_contains(run_jit(LIST(python.capture))->out,
                    " at exits.py:8 -> py::side-trace::sort_out:");
}
