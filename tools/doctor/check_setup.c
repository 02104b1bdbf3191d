/* What would slow a game down here, by the checks that a report makes of a recording's facts. */
#include "analysis/summary/setup.h"
#include "doctor/checks.h"
#include "record/machine/setup.h"
#include "record/notes/debug_switches.h"

static void add_fact(void *timeline, const char *key, const char *value)
{
    timeline_add_text_arg(timeline, key, value);
}

void check_setup(struct doctor *doctor)
{
    struct findings *findings = doctor->findings;
    struct timeline facts;
    setup_list faults = {0};

    timeline_init(&facts);
    timeline_add_slice(&facts, (struct slice){.category = CATEGORY_INFO});
    machine_setup_read("", add_fact, &facts);
    debug_switches_read(add_fact, &facts);
    setup_check_facts(&faults, &findings->texts, &facts);

    findings_heading(findings, "Setup for games");
    vec_foreach (fault, &faults)
        findings_add(findings, FINDING_NOTE, "%s. %s", fault->text, fault->advice->player);
    if (!faults.count)
        findings_add(findings, FINDING_OK,
                     "no slow clock source, power saving, validation or verbose logging was found");
    vec_finish(&faults);
    timeline_finish(&facts);
}
