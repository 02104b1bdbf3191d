#include "export/report/html.h"

#include "report/page/html_assets.inc"

void report_html_write(FILE *out, const struct overview *overview, struct page_inputs inputs)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width\">\n"
            "<title>qprof</title>\n<style>\n%s</style>\n%s"
            "<script id=\"data\" type=\"application/json\">\n",
            page_style, page_body);
    html_data_write(out, overview, inputs);
    fprintf(out, "</script>\n<script>\n%s</script>\n<script>\n%s</script>\n</html>\n", page_library,
            page_script);
}
