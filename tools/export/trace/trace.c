#include "export/trace/trace.h"

#include "export/trace/crop.h"
#include "export/trace/findings.h"

void trace_view_init(struct trace_view *view, struct timeline *timeline, struct report *report,
                     struct trace_part part)
{
    findings_show(timeline, report);
    report_finish(report);
    view->contents = *timeline;
    timeline_init(timeline);
    if (part.spans)
        timeline_crop(&view->contents, part.spans, part.pid);
}

void trace_view_finish(struct trace_view *view)
{
    timeline_finish(&view->contents);
}
