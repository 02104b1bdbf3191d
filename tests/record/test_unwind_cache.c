/* What unwinding keeps, and what it leaves unopened. */
#include "support/test.h"

#include "symbols/unwind/unwind_cache.h"

static struct unwind_rule *create_rule(void)
{
    struct unwind_rule *rule = calloc(1, sizeof(*rule) + sizeof(*rule->saved));

    assert_non_null(rule);
    rule->cfa = (struct unwind_value){.base = 7, .offset = 16};
    rule->saved[rule->saved_count++] = (struct unwind_saved){16, {UNWIND_CFA, true, -8}};
    return rule;
}

static void a_place_without_a_rule_differs_from_a_new_one(void **state)
{
    struct unwind_cache cache = {0};
    const struct unwind_rule *rule;

    assert_null(unwind_cache_put(&cache, 1, 100, NULL));
    assert_true(unwind_cache_get(&cache, 1, 100, &rule));
    assert_null(rule);
    assert_false(unwind_cache_get(&cache, 2, 100, &rule));
    unwind_cache_finish(&cache);
}

static void only_rules_that_agree_in_every_field_are_one(void **state)
{
    static const Dwarf_Op operation;
    struct unwind_rule *others[8];

    for (size_t i = 0; i < 8; i++)
        others[i] = create_rule();
    others[0]->is_outermost = true;
    others[1]->is_signal = true;
    others[2]->is_wine_dispatcher = true;
    others[3]->return_register = 1;
    others[4]->cfa.in_memory = true;
    others[5]->cfa.expression = &operation;
    others[6]->saved[0].value.base = 6;
    others[7]->saved[0].value.expression_length = 1;

    for (size_t i = 0; i < 8; i++) {
        struct unwind_cache cache = {0};
        const struct unwind_rule *first = unwind_cache_put(&cache, 1, 1, create_rule()), *found;

        assert_ptr_equal(unwind_cache_put(&cache, 1, 2, create_rule()), first);
        assert_ptr_not_equal(unwind_cache_put(&cache, 1, 3, others[i]), first);
        assert_true(unwind_cache_get(&cache, 1, 2, &found));
        assert_ptr_equal(found, first);
        unwind_cache_finish(&cache);
    }
}

static void dwarf_without_debug_frame_is_not_opened_for_unwinding(void **state)
{
    struct modules modules = {0};
    struct module *module =
        modules_get(&modules, &(struct module_key){.path = TEST_PROGRAM("workload")});

    module->same_kernel = true;
    assert_null(module_debug_frame(&modules, module));
    assert_null(module->dwarf);
    assert_non_null(module_dwarf(&modules, module));
    modules_finish(&modules);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_place_without_a_rule_differs_from_a_new_one),
        TEST(only_rules_that_agree_in_every_field_are_one),
        TEST(dwarf_without_debug_frame_is_not_opened_for_unwinding),
    };

    return RUN_TESTS(tests, NULL);
}
