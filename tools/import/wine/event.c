#include "import/wine/event.h"

#include "import/wine/scan.h"
#include "util/alloc.h"
#include "util/text.h"

/* NTSTATUS */
#define STATUS_ABANDONED_WAIT_0 0x80u
#define STATUS_USER_APC 0xc0u
#define STATUS_ALERTED 0x101u
#define STATUS_TIMEOUT 0x102u
#define STATUS_PENDING 0x103u
#define STATUS_END_OF_FILE 0xc0000011u

#define TICKS_PER_MS 10000
#define TICKS_PER_S 10000000

static uint32_t ticks_to_timeout(uint64_t ticks)
{
    /* A date, or TIMEOUT_INFINITE. */
    if (ticks / TICKS_PER_MS >= WINE_NO_TIMEOUT - 1)
        return WINE_NO_TIMEOUT;
    return (uint32_t)((ticks + TICKS_PER_MS - 1) / TICKS_PER_MS);
}

/* Seconds and ticks, or in older versions the ticks in hexadecimal. A relative time is negative. */
static uint32_t scan_timeout(struct cursor *text)
{
    if (accept_text(text, "(infinite)"))
        return WINE_NO_TIMEOUT;

    struct cursor after = *text;
    uint64_t whole = scan_hex(&after);
    if (!after.failed && (!after.left || *after.at != '.')) {
        *text = after;
        return ticks_to_timeout(whole > INT64_MAX ? -whole : whole);
    }

    accept_text(text, "-");
    uint64_t seconds = scan_digits(text, 10, 19);
    scan_text(text, ".");
    accept_text(text, "-");
    uint64_t ticks = scan_digits(text, 10, 7);
    return ticks_to_timeout(MIN(seconds, UINT32_MAX) * TICKS_PER_S + ticks);
}

static struct wine_wait *begin_wait(struct wine_event *event)
{
    event->kind = WINE_WAIT;
    memset(&event->wait, 0, offsetof(struct wine_wait, handles));
    return &event->wait;
}

static void scan_handle(struct cursor *text, struct wine_wait *wait)
{
    if (wait->count == WINE_MAX_HANDLES)
        scan_fail(text);
    else
        wait->handles[wait->count++] = (uint32_t)scan_hex(text);
}

static void set_status(struct wine_event *event, uint32_t status)
{
    event->value = status;
    if (status < WINE_MAX_HANDLES) {
        event->result = WINE_RESULT_SUCCESS;
    } else if (status - STATUS_ABANDONED_WAIT_0 < WINE_MAX_HANDLES) {
        event->result = WINE_RESULT_ABANDONED;
        event->value -= STATUS_ABANDONED_WAIT_0;
    } else {
        event->result = status == STATUS_USER_APC      ? WINE_RESULT_APC
                        : status == STATUS_TIMEOUT     ? WINE_RESULT_TIMEOUT
                        : status == STATUS_PENDING     ? WINE_RESULT_PENDING
                        : status == STATUS_END_OF_FILE ? WINE_RESULT_END_OF_FILE
                                                       : WINE_RESULT_ERROR;
    }
}

static void parse_fsync_begin(struct cursor *text, struct wine_event *event)
{
    struct wine_wait *wait = begin_wait(event);

    wait->all = accept_text(text, "all of ");
    if (!wait->all)
        scan_text(text, "any of ");
    uint32_t count = scan_decimal(text);
    scan_text(text, " handles:");
    for (; count && !text->failed; count--) {
        scan_text(text, " ");
        scan_handle(text, wait);
    }
    wait->messages = accept_text(text, " or driver events");
    wait->alertable = accept_text(text, ", alertable");
    scan_text(text, ", timeout = ");
    if (accept_text(text, "INFINITE.")) {
        wait->timeout_ms = WINE_NO_TIMEOUT;
    } else {
        wait->timeout_ms = scan_timeout(text);
        scan_text(text, " sec.");
    }
}

static void scan_woken_index(struct cursor *text, struct wine_event *event, enum wine_result result)
{
    event->result = result;
    scan_hex(text);
    scan_text(text, " [");
    event->value = scan_decimal(text);
    scan_text(text, "].");
}

static void parse_fsync_wait(struct cursor *text, struct wine_event *event)
{
    event->value = 0;
    if (accept_text(text, "Waiting for "))
        parse_fsync_begin(text, event);
    else if (accept_text(text, "Woken up by handle "))
        scan_woken_index(text, event, WINE_RESULT_SUCCESS);
    else if (accept_text(text, "Wait timed out."))
        event->result = WINE_RESULT_TIMEOUT;
    else if (accept_text(text, "Wait successful."))
        event->result = WINE_RESULT_SUCCESS;
    else if (accept_text(text, "Woken up by abandoned mutex "))
        scan_woken_index(text, event, WINE_RESULT_ABANDONED);
    else if (accept_text(text, "Wait successful, but some object(s) were abandoned."))
        event->result = WINE_RESULT_ABANDONED;
    else if (accept_text(text, "Woken up by user APC."))
        event->result = WINE_RESULT_APC;
    else if (accept_text(text, "Handle ") && cursor_take(text, text->left))
        event->result = WINE_RESULT_ERROR; /* closed during the wait */
    else
        scan_fail(text);
}

/* "0x1c.", "0x1c, (nil)." or, for a semaphore, "0x1c, 1, (nil)." */
static void parse_fsync_handle(struct cursor *text, struct wine_event *event)
{
    event->handle = scan_hex(text);
    if (event->signal == WINE_SIGNAL_SEMAPHORE) {
        scan_text(text, ", ");
        event->value = scan_decimal(text);
    }
    if (accept_text(text, ", "))
        scan_hex(text);
    scan_text(text, ".");
}

/* esync's descriptors differ between processes, and so say nothing. */
static void parse_fsync_identity(struct cursor *text, struct wine_event *event)
{
    if (accept_text(text, "Got shm index ")) {
        event->value = scan_decimal(text);
        scan_text(text, " for handle ");
        event->handle = scan_hex(text);
    } else if (accept_text(text, "-> handle ")) {
        event->handle = scan_hex(text);
        scan_text(text, ", shm index ");
        event->value = scan_decimal(text);
    } else {
        event->kind = WINE_IGNORED;
    }
    scan_text(text, ".");
}

static bool accept_status(struct cursor *text, struct wine_event *event)
{
    if (!accept_text(text, "-> "))
        return false;
    set_status(event, (uint32_t)scan_hex(text));
    return true;
}

static void scan_alertable(struct cursor *text, struct wine_wait *wait)
{
    scan_text(text, ", alertable ");
    wait->alertable = scan_decimal(text);
}

static void scan_one_handle_wait(struct cursor *text, struct wine_wait *wait)
{
    scan_handle(text, wait);
    scan_alertable(text, wait);
    scan_text(text, ", timeout ");
    wait->timeout_ms = scan_timeout(text);
}

static void parse_single_wait(struct cursor *text, struct wine_event *event)
{
    if (accept_status(text, event))
        return;
    scan_text(text, "handle ");
    scan_one_handle_wait(text, begin_wait(event));
}

static void parse_multiple_wait(struct cursor *text, struct wine_event *event)
{
    if (accept_status(text, event))
        return;

    /* WaitAll is 0. */
    struct wine_wait *wait = begin_wait(event);
    if (!accept_text(text, "wait_any "))
        scan_text(text, "type ");
    wait->all = !scan_decimal(text);
    scan_alertable(text, wait);
    scan_text(text, ", handles {");
    do
        scan_handle(text, wait);
    while (accept_text(text, ", "));
    scan_text(text, "}, timeout ");
    wait->timeout_ms = scan_timeout(text);
}

static void parse_signal_and_wait(struct cursor *text, struct wine_event *event)
{
    scan_text(text, "signal ");
    event->handle = scan_hex(text);
    scan_text(text, ", wait ");
    scan_one_handle_wait(text, begin_wait(event));
    event->kind = WINE_SIGNAL_AND_WAIT;
    event->wait.unended = true;
}

static void parse_signal(struct cursor *text, struct wine_event *event)
{
    scan_text(text, "handle ");
    event->handle = scan_hex(text);
    if (accept_text(text, ", count "))
        event->value = scan_decimal(text);
    if (!accept_text(text, ", prev_state "))
        scan_text(text, ", prev_count ");
    scan_hex(text);
}

static void parse_alert(struct cursor *text, struct wine_event *event)
{
    event->handle = scan_hex(text);
}

static void parse_alert_wait(struct cursor *text, struct wine_event *event)
{
    scan_hex(text);
    scan_text(text, " ");
    begin_wait(event)->timeout_ms = scan_timeout(text);
    event->wait.unended = true;
}

static void parse_address_wait(struct cursor *text, struct wine_event *event)
{
    if (accept_text(text, "returning ")) {
        uint32_t status = (uint32_t)scan_hex(text);
        set_status(event, status == STATUS_ALERTED ? 0 : status);
        return;
    }
    event->kind = WINE_WAIT_ADDRESS;
    scan_text(text, "addr ");
    event->handle = scan_hex(text);
    scan_text(text, " cmp ");
    scan_hex(text);
    scan_text(text, " size ");
    scan_hex(text);
    scan_text(text, " timeout ");
    scan_timeout(text);
}

/* A call's arguments, as "(a, b)", "(a,b)" or "a b". All are hexadecimal but the one at the index
 * `decimal`. */
static void scan_arguments(struct cursor *text, uint64_t *arguments, int count, int decimal)
{
    bool in_brackets = accept_text(text, "(");

    for (int i = 0; i < count; i++) {
        if (i && in_brackets) {
            scan_text(text, ",");
            accept_text(text, " ");
        } else if (i) {
            scan_text(text, " ");
        }
        if (i != decimal)
            arguments[i] = scan_hex(text);
        else
            arguments[i] =
                accept_text(text, "-") ? (uint32_t)-scan_decimal(text) : scan_decimal(text);
    }
    if (in_brackets)
        scan_text(text, ")");
}

/* ntdll logs only a pointer to the timeout, so that comes from kernelbase's line before it. */
static void parse_port_timeout(struct cursor *text, struct wine_event *event)
{
    uint64_t arguments[6];

    scan_arguments(text, arguments, text->left && *text->at == '(' ? 5 : 6, 4);
    event->value = (uint32_t)arguments[4];
}

static struct wine_wait *begin_port_wait(struct wine_event *event, uint64_t handle,
                                         uint64_t packets)
{
    struct wine_wait *wait = begin_wait(event);

    wait->handles[wait->count++] = (uint32_t)handle;
    wait->packets = (uint32_t)MAX(packets, 1);
    wait->timeout_ms = WINE_NO_TIMEOUT;
    wait->unended = true;
    return wait;
}

static void parse_port_wait(struct cursor *text, struct wine_event *event)
{
    uint64_t arguments[5];

    scan_arguments(text, arguments, 5, -1);
    begin_port_wait(event, arguments[0], 1);
}

static void parse_port_wait_ex(struct cursor *text, struct wine_event *event)
{
    uint64_t arguments[6];

    scan_arguments(text, arguments, 6, 2);
    begin_port_wait(event, arguments[0], arguments[2])->alertable = arguments[5];
}

static void parse_post(struct cursor *text, struct wine_event *event)
{
    uint64_t arguments[5];

    scan_arguments(text, arguments, 5, -1);
    event->handle = arguments[0];
}

static void parse_post_ex(struct cursor *text, struct wine_event *event)
{
    uint64_t arguments[6];

    scan_arguments(text, arguments, 6, -1);
    event->handle = arguments[0];
}

static void parse_read_end(struct cursor *text, struct wine_event *event)
{
    event->kind = WINE_READ_END;
    set_status(event, accept_text(text, "SUCCESS") ? 0 : (uint32_t)scan_hex(text));
    if (accept_text(text, " (")) {
        uint32_t size = scan_decimal(text);
        scan_text(text, ")");
        if (event->result == WINE_RESULT_SUCCESS)
            event->value = size;
    }
}

static void parse_read(struct cursor *text, struct wine_event *event)
{
    enum {
        HANDLE,
        LENGTH = 6,
        COUNT = 9
    };
    uint64_t arguments[COUNT];

    if (accept_text(text, "= ")) {
        parse_read_end(text, event);
        return;
    }
    for (int i = 0; i < COUNT; i++) {
        scan_text(text, i ? "," : "(");
        arguments[i] = scan_hex(text);
    }
    scan_text(text, ")");
    accept_text(text, ",partial stub!");
    event->handle = arguments[HANDLE];
    event->value = (uint32_t)arguments[LENGTH];
}

/* Wine cuts a long text, and then adds dots. */
static void scan_quoted(struct cursor *text, struct wine_event *event)
{
    size_t size = 0;

    accept_text(text, "L");
    scan_text(text, "\"");
    while (size < text->left && text->at[size] != '"')
        size += text->at[size] == '\\' ? 2 : 1;
    event->text = cursor_split(text, size);
    scan_text(text, "\"");
    accept_text(text, "...");
}

static void parse_path(struct cursor *text, struct wine_event *event)
{
    if (accept_text(text, "returning ")) {
        event->kind = WINE_OPEN_END;
        event->handle = scan_hex(text);
        return;
    }
    if (event->kind == WINE_LOAD)
        scan_text(text, "Loaded ");
    scan_quoted(text, event);
    if (text->failed)
        event->kind = WINE_IGNORED;
    cursor_take(text, text->left);
}

static void parse_rename(struct cursor *text, struct wine_event *event)
{
    event->value = accept_text(text, "Thread ID ") ? (uint32_t)scan_hex(text) : 0;
    if (!event->value)
        accept_text(text, "Thread");
    if (accept_text(text, " renamed to "))
        scan_quoted(text, event);
    else
        event->kind = WINE_IGNORED;
}

struct format {
    const char *function;
    size_t size;
    void (*parse)(struct cursor *text, struct wine_event *event);
    enum wine_event_kind kind; /* unless the parser finds another */
    enum wine_signal signal;
    bool inner;
};

#define FUNCTION(name) name, sizeof(name) - 1
#define FSYNC_FORMATS(sync)                                                                        \
    {FUNCTION("__" sync "_wait_objects"), parse_fsync_wait, WINE_WAIT_END, .inner = true},         \
        {FUNCTION(sync "_set_event"), parse_fsync_handle, WINE_SIGNAL, WINE_SIGNAL_SET, true},     \
        {FUNCTION(sync "_reset_event"), parse_fsync_handle, WINE_SIGNAL, WINE_SIGNAL_RESET, true}, \
        {FUNCTION(sync "_pulse_event"), parse_fsync_handle, WINE_SIGNAL, WINE_SIGNAL_PULSE, true}, \
        {FUNCTION(sync "_release_semaphore"), parse_fsync_handle, WINE_SIGNAL,                     \
         WINE_SIGNAL_SEMAPHORE, true},                                                             \
        {FUNCTION(sync "_release_mutex"), parse_fsync_handle, WINE_SIGNAL, WINE_SIGNAL_MUTEX,      \
         true},                                                                                    \
    {                                                                                              \
        FUNCTION(sync "_close"), parse_fsync_handle, WINE_CLOSE, .inner = true                     \
    }

/* The most frequent come first. */
static const struct format formats[] = {
    FSYNC_FORMATS("fsync"),
    {FUNCTION("NtWaitForSingleObject"), parse_single_wait, .kind = WINE_WAIT_END},
    {FUNCTION("NtWaitForMultipleObjects"), parse_multiple_wait, .kind = WINE_WAIT_END},
    {FUNCTION("RtlWaitOnAddress"), parse_address_wait, .kind = WINE_WAIT_END},
    {FUNCTION("NtWaitForAlertByThreadId"), parse_alert_wait, .kind = WINE_WAIT},
    {FUNCTION("NtAlertThreadByThreadId"), parse_alert, WINE_SIGNAL, .signal = WINE_SIGNAL_ALERT},
    {FUNCTION("NtSetEvent"), parse_signal, WINE_SIGNAL, .signal = WINE_SIGNAL_SET},
    {FUNCTION("NtResetEvent"), parse_signal, WINE_SIGNAL, .signal = WINE_SIGNAL_RESET},
    {FUNCTION("NtPulseEvent"), parse_signal, WINE_SIGNAL, .signal = WINE_SIGNAL_PULSE},
    {FUNCTION("NtReleaseSemaphore"), parse_signal, WINE_SIGNAL, .signal = WINE_SIGNAL_SEMAPHORE},
    {FUNCTION("NtReleaseMutant"), parse_signal, WINE_SIGNAL, .signal = WINE_SIGNAL_MUTEX},
    {FUNCTION("NtSignalAndWaitForSingleObject"), parse_signal_and_wait, WINE_SIGNAL_AND_WAIT,
     .signal = WINE_SIGNAL_ANY},
    {FUNCTION("NtReadFile"), parse_read, .kind = WINE_READ},
    {FUNCTION("NtReadFileScatter"), parse_read, .kind = WINE_READ},
    {FUNCTION("GetQueuedCompletionStatus"), parse_port_timeout, .kind = WINE_PORT_TIMEOUT},
    {FUNCTION("GetQueuedCompletionStatusEx"), parse_port_timeout, .kind = WINE_PORT_TIMEOUT},
    {FUNCTION("NtRemoveIoCompletion"), parse_port_wait, .kind = WINE_WAIT},
    {FUNCTION("NtRemoveIoCompletionEx"), parse_port_wait_ex, .kind = WINE_WAIT},
    {FUNCTION("NtSetIoCompletion"), parse_post, WINE_SIGNAL, .signal = WINE_SIGNAL_PACKET},
    {FUNCTION("NtSetIoCompletionEx"), parse_post_ex, WINE_SIGNAL, .signal = WINE_SIGNAL_PACKET},
    FSYNC_FORMATS("esync"),
    {FUNCTION("get_object"), parse_fsync_identity, WINE_IDENTITY, .inner = true},
    {FUNCTION("create_fsync"), parse_fsync_identity, WINE_IDENTITY, .inner = true},
    {FUNCTION("open_fsync"), parse_fsync_identity, WINE_IDENTITY, .inner = true},
    {FUNCTION("CreateFileW"), parse_path, .kind = WINE_OPEN},
    {FUNCTION("build_module"), parse_path, .kind = WINE_LOAD},
    {FUNCTION("NtSetInformationThread"), parse_rename, .kind = WINE_RENAME},
    {FUNCTION("dispatch_exception"), parse_rename, .kind = WINE_RENAME},
    {FUNCTION("raise_exception"), parse_rename, .kind = WINE_RENAME},
};

void wine_event_parse(const struct wine_line *line, struct wine_event *event)
{
    struct cursor text = line->message;

    event->kind = WINE_IGNORED;
    for (const struct format *format = formats; format < formats + ARRAY_SIZE(formats); format++) {
        if (format->size != line->function.left ||
            memcmp(format->function, line->function.at, format->size) != 0)
            continue;

        event->kind = format->kind;
        event->signal = format->signal;
        event->inner = format->inner;
        event->value = 1;
        format->parse(&text, event);
        scan_end(&text);
        if (text.failed && event->kind != WINE_IGNORED)
            event->kind = WINE_DAMAGED;
        return;
    }
}

/* A byte, or a UTF-16 unit: \xNN in a narrow text, and \NNNN in a wide one. */
static uint32_t scan_character(struct cursor *text, bool *is_byte)
{
    *is_byte = true;
    if (!accept_text(text, "\\"))
        return cursor_u8(text);

    *is_byte = accept_text(text, "x");
    struct cursor after = *text, digits = cursor_split(&after, *is_byte ? 2 : 4);
    uint32_t value = (uint32_t)scan_digits(&digits, 16, 4);
    if (!digits.failed && !digits.left) {
        *text = after;
        return value;
    }
    value = cursor_u8(text);
    return value == 'n' ? '\n' : value == 'r' ? '\r' : value == 't' ? '\t' : value;
}

string_id wine_event_text(const struct wine_event *event, struct strtab *strings)
{
    uint8_t out[1024];
    size_t size = 0;

    for (struct cursor text = event->text; text.left && size + 4 <= sizeof(out);) {
        bool is_byte;
        uint32_t code = scan_character(&text, &is_byte);
        struct cursor after = text;

        if (is_byte) {
            out[size++] = (uint8_t)code;
            continue;
        }
        uint32_t high = code - 0xd800, low = scan_character(&after, &is_byte) - 0xdc00;
        if (high < 0x400 && low < 0x400) {
            code = 0x10000 + (high << 10) + low;
            text = after;
        }
        size += text_put_char(out + size, code);
    }
    return strtab_add_sized(strings, (const char *)out, size);
}
