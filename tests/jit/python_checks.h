/* What must hold for each version of CPython. */
#pragma once

/* Test functions, whose state is the path of a CPython. */
void python_functions_appear_among_native_frames(void **state);
void python_traces_have_names_lines_and_micro_ops(void **state);
void each_side_trace_has_its_own_name_and_an_exit_that_leads_to_it(void **state);
