/* The sideband format: what the layer writes and the tools read. docs/internals/formats.md explains
 * it.
 *
 * Released captures must keep opening. So a number here never changes its meaning, and a struct
 * only grows at its end. All is little-endian, and times are CLOCK_MONOTONIC unless named. */
#pragma once

#include <stdint.h>

/* With no hidden padding, 32- and 64-bit processes agree on every offset. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

#define SB_MAGIC "\x89QPROF\r\n"
#define SB_VERSION 1
#define SB_CHUNK_MAGIC 0x4b484351u /* "QCHK" */
#define SB_ALIGN(size) (((size) + 7) / 8 * 8)

/* The fields after `size` are rewritten in place, which still works when the disk is full. */
struct sb_header {
    char magic[8];
    uint32_t version;
    uint32_t size;
    int64_t unwritten_until_ns;
    uint64_t unwritten_events; /* lost since the last chunk */
    int32_t write_errno;       /* why */
    uint32_t closed;           /* 1 while all that was recorded has been flushed */
    uint32_t unwritten_reason; /* sb_gap_reason; 0 also stands for a failed write */
    uint32_t stopped_ms;       /* at the end of SB_GAP_NO_HITCH, which are SB_GAP_STOPPED instead */
};

enum sb_stream {
    SB_STATE = 1,  /* what exists; needed by any later event */
    SB_EVENTS = 2, /* what happened; any such chunk may be left out */
};

struct sb_chunk {
    uint32_t magic;
    uint16_t header_size;
    uint16_t stream;
    uint32_t records_size;
    uint32_t sequence; /* counts from 0 in each stream */
    int64_t written_ns;
};

/* Followed by the body, and then by a tail that the type defines. */
struct sb_record {
    uint32_t size; /* of all three; a multiple of 8 */
    uint16_t type;
    uint16_t body_size;
};

/* number, type, body, stream */
#define SB_RECORDS(X)                                                                              \
    X(1, PROCESS, process, SB_STATE)                                                               \
    X(2, THREAD, thread, SB_STATE)                                                                 \
    X(3, DEVICE, device, SB_STATE)                                                                 \
    X(4, QUEUE, queue, SB_STATE)                                                                   \
    X(5, OBJECT, object, SB_STATE)                                                                 \
    X(6, NAME, name, SB_STATE)                                                                     \
    X(7, SHADER_IDENTIFIER, shader_identifier, SB_STATE)                                           \
    X(8, SHADER_SOURCE, shader_source, SB_STATE)                                                   \
    X(9, JIT_CODE, jit_code, SB_STATE)                                                             \
    X(10, JIT_OBJECT, jit_object, SB_STATE)                                                        \
    X(11, ITT_NAME, itt_name, SB_STATE)                                                            \
    X(20, WINE_THREAD, wine_thread, SB_STATE)                                                      \
    X(32, CLOCKS, clocks, SB_EVENTS)                                                               \
    X(33, CALIBRATION, calibration, SB_EVENTS)                                                     \
    X(34, GAP, gap, SB_EVENTS)                                                                     \
    X(35, CALL, call, SB_EVENTS)                                                                   \
    X(36, OPEN_CALL, open_call, SB_EVENTS)                                                         \
    X(37, BATCH_TIMES, batch_times, SB_EVENTS)                                                     \
    X(38, BATCH_MARKS, batch_marks, SB_EVENTS)                                                     \
    X(39, QUEUE_LABEL, queue_label, SB_EVENTS)                                                     \
    X(40, HEAP, heap, SB_EVENTS)                                                                   \
    X(41, DISPLAY, display, SB_EVENTS)                                                             \
    X(42, ITT, itt, SB_EVENTS)                                                                     \
    X(48, FRAME_BOUNDARY, frame_boundary, SB_EVENTS)

enum sb_type {
#define X(number, type, body, stream) SB_##type = (number),
    SB_RECORDS(X)
#undef X
};

/* Tail: the process's name and qprof's version, each ending in NUL. */
struct sb_process {
    int64_t time_ns;
    int32_t pid;
    uint32_t pointer_bits;
    uint64_t pid_namespace; /* the inode of /proc/self/ns/pid, or 0 */
};

/* Tail: the name. A later record for the same thread renames it. */
struct sb_thread {
    int64_t time_ns;
    int32_t tid;
    uint32_t given; /* 1 if the program gave the name to qprof, rather than to the kernel */
};

/* Tail: the name of the Windows program. */
struct sb_wine_thread {
    int64_t time_ns; /* the thread is no older, unless it was there when recording began */
    int32_t tid;
    uint32_t wine_pid, wine_tid;
    uint32_t unused;
};

/* Tail: device name, driver name, driver info, application name, engine name. */
struct sb_device {
    int64_t time_ns;
    uint32_t device; /* counts from 1 in each process, and is never reused */
    float timestamp_period_ns;
    uint32_t vendor_id, device_id, driver_version, api_version;
    uint32_t application_version, engine_version;
};

struct sb_queue {
    uint64_t handle;
    uint32_t queue; /* counts from 1 in each process, and is never reused */
    uint32_t device;
    uint32_t family, index;
    uint32_t capabilities; /* VkQueueFlags */
    uint32_t timestamp_bits;
};

enum sb_object_event {
    SB_OBJECT_CREATED = 1,
    SB_OBJECT_DESTROYED = 2,
    SB_OBJECT_IMPORTED = 3, /* for good; a temporary import is only a call */
    SB_OBJECT_EXPORTED = 4,
    SB_OBJECT_ON_SURFACE = 5, /* follows a swapchain's creation; `value` is its surface */
};

enum sb_object_flag {
    SB_OBJECT_TIMELINE = 1 << 0,
    SB_OBJECT_GAMESCOPE = 1 << 1, /* a swapchain whose present mode gamescope may have replaced */
};

/* `value` and `detail` at creation:
 *   fence          1 if signalled
 *   semaphore      initial value
 *   swapchain      width << 32 | height    VkPresentModeKHR
 *   shader module  hash of the SPIR-V
 *   memory         size                    heap
 * At a swapchain's destruction, `value` is the number of its presents. */
struct sb_object {
    int64_t time_ns;
    uint64_t handle;
    uint64_t value;
    uint32_t detail;
    uint32_t device;
    uint32_t object_type; /* VkObjectType */
    uint16_t event;
    uint16_t flags;
};

/* Tail: the name. */
struct sb_name {
    int64_t time_ns;
    uint64_t handle;
    uint32_t device;
    uint32_t object_type;
};

/* The code that an identifier stands for: that of `module`, or else that with `spirv_hash`. */
struct sb_shader_identifier {
    int64_t time_ns;
    uint64_t identifier_hash;
    uint64_t module, spirv_hash;
    uint32_t device;
    uint32_t unused;
};

/* Tail: the file that the SPIR-V names as its source. */
struct sb_shader_source {
    uint64_t spirv_hash;
};

struct sb_clocks {
    int64_t monotonic_ns, monotonic_raw_ns, boottime_ns, realtime_ns;
};

/* The GPU's clock read `gpu_ticks` at some time between the layer's own two readings. */
struct sb_calibration {
    uint64_t gpu_ticks;
    int64_t before_ns, after_ns;
    int64_t driver_ns; /* the driver's reading of CLOCK_MONOTONIC, or 0 */
    uint32_t deviation_ns;
    uint32_t device;
};

enum sb_gap_reason {
    SB_GAP_RING_FULL = 1,
    SB_GAP_WRITE_FAILED = 2,
    SB_GAP_STOPPED = 3,
    SB_GAP_NO_HITCH = 4, /* its presents and ITT frames are there all the same, among the state */
    SB_GAP_SIZE_CAP = 5,
};

struct sb_gap {
    int64_t begin_ns, end_ns;
    uint64_t count;
    uint16_t stream;
    uint16_t reason;
    int32_t write_errno;
};

#define SB_CALLS(X)                                                                                \
    X(1, QueueSubmit)                                                                              \
    X(2, QueueSubmit2)                                                                             \
    X(3, QueueSubmit2KHR)                                                                          \
    X(4, QueueBindSparse)                                                                          \
    X(5, QueueWaitIdle)                                                                            \
    X(6, DeviceWaitIdle)                                                                           \
    X(7, WaitForFences)                                                                            \
    X(8, GetFenceStatus)                                                                           \
    X(9, ResetFences)                                                                              \
    X(10, ImportFenceFdKHR)                                                                        \
    X(11, GetFenceFdKHR)                                                                           \
    X(12, WaitSemaphores)                                                                          \
    X(13, WaitSemaphoresKHR)                                                                       \
    X(14, SignalSemaphore)                                                                         \
    X(15, SignalSemaphoreKHR)                                                                      \
    X(16, GetSemaphoreCounterValue)                                                                \
    X(17, GetSemaphoreCounterValueKHR)                                                             \
    X(18, ImportSemaphoreFdKHR)                                                                    \
    X(19, GetSemaphoreFdKHR)                                                                       \
    X(20, GetQueryPoolResults)                                                                     \
    X(21, CreateSwapchainKHR)                                                                      \
    X(22, CreateSharedSwapchainsKHR)                                                               \
    X(23, DestroySwapchainKHR)                                                                     \
    X(24, AcquireNextImageKHR)                                                                     \
    X(25, AcquireNextImage2KHR)                                                                    \
    X(26, QueuePresentKHR)                                                                         \
    X(27, WaitForPresentKHR)                                                                       \
    X(28, WaitForPresent2KHR)                                                                      \
    X(29, CreateShaderModule)                                                                      \
    X(30, CreateShadersEXT)                                                                        \
    X(31, CreateGraphicsPipelines)                                                                 \
    X(32, CreateComputePipelines)                                                                  \
    X(33, CreateRayTracingPipelinesKHR)                                                            \
    X(34, DeferredOperationJoinKHR)                                                                \
    X(35, AllocateMemory)                                                                          \
    X(36, FreeMemory)                                                                              \
    X(37, MapMemory)                                                                               \
    X(38, MapMemory2)                                                                              \
    X(39, MapMemory2KHR)

enum sb_call_id {
#define X(number, name) SB_CALL_##name = (number),
    SB_CALLS(X)
#undef X
};

/* Written when the call returns. Tail: operands. */
struct sb_call {
    int64_t begin_ns, end_ns;
    int32_t tid;
    int32_t result; /* VkResult */
    uint32_t device;
    uint32_t call;
};

/*                   handle       value                     index        flags
 * BATCH             1 if marked  number in the queue       queue        sb_timing
 * COMMAND_BUFFER    buffer
 * WAIT_SEMAPHORE    semaphore    timeline value                         sb_sync
 * SIGNAL_SEMAPHORE  semaphore    timeline value                         sb_sync
 * READ_SEMAPHORE    semaphore    value read                             sb_sync
 * WAIT_FENCE        fence                                               sb_sync
 * SIGNAL_FENCE      fence
 * RESET_FENCE       fence
 * IMPORT, EXPORT    object                                 object type  sb_sync
 * QUEUE                          batches submitted so far  queue
 * SWAPCHAIN         swapchain
 * IMAGE             swapchain                              image
 * FRAME             swapchain    frame number              image
 * PRESENT_ID        swapchain    present id                             sb_sync
 * GOOGLE_PRESENT_ID swapchain    present id
 * QUERIES           query pool   first query                            sb_sync
 * POLLS             calls        nanoseconds inside them
 * TIMEOUT                        nanoseconds
 * MEMORY            memory       size                      heap
 * MAPPING           memory       size, or else offset                   1: to the end
 * PIPELINE          object       the driver's nanoseconds  object type  sb_pipeline
 * STAGE             module       hash                      stage bit    sb_code
 * LIBRARY           pipeline */
enum sb_role {
    SB_OP_BATCH = 1,
    SB_OP_COMMAND_BUFFER = 2,
    SB_OP_WAIT_SEMAPHORE = 3,
    SB_OP_SIGNAL_SEMAPHORE = 4,
    SB_OP_READ_SEMAPHORE = 5,
    SB_OP_WAIT_FENCE = 6,
    SB_OP_SIGNAL_FENCE = 7,
    SB_OP_RESET_FENCE = 8,
    SB_OP_IMPORT = 9,
    SB_OP_EXPORT = 10,
    SB_OP_QUEUE = 11,
    SB_OP_SWAPCHAIN = 12,
    SB_OP_IMAGE = 13,
    SB_OP_FRAME = 14,
    SB_OP_PRESENT_ID = 15,
    SB_OP_QUERIES = 16,
    SB_OP_POLLS = 17,
    SB_OP_TIMEOUT = 18,
    SB_OP_MEMORY = 19,
    SB_OP_MAPPING = 20,
    SB_OP_PIPELINE = 21,
    SB_OP_STAGE = 22,
    SB_OP_LIBRARY = 23,
    SB_OP_GOOGLE_PRESENT_ID = 24,
};

/* What follows an SB_OP_BATCH or SB_OP_PIPELINE belongs to it, up to the next one. */
struct sb_operand {
    uint16_t role;
    uint16_t flags;
    uint32_t index;
    uint64_t handle;
    uint64_t value;
};

/* Whether a batch was given timestamps, or why not. */
enum sb_timing {
    SB_TIMED = 0,
    SB_UNTIMED_EMPTY = 1,
    SB_UNTIMED_SPARSE = 2,
    SB_UNTIMED_NO_TIMESTAMPS = 3,
    SB_UNTIMED_NO_HOST_RESET = 4,
    SB_UNTIMED_PROTECTED = 5,
    SB_UNTIMED_DEVICE_GROUP = 6,
    SB_UNTIMED_NO_SLOT = 7,
    SB_UNTIMED_NO_MEMORY = 8,
    SB_UNTIMED_DEVICE_LOST = 9,
};

enum sb_sync {
    SB_SYNC_READY = 1 << 0,   /* the host's wait or poll succeeded */
    SB_SYNC_ANY = 1 << 1,     /* and needed only one of the operands with this flag */
    SB_SYNC_CHANGED = 1 << 2, /* an earlier poll of this loop saw it otherwise */
    SB_SYNC_EARLY = 1 << 3,   /* signalled after some stages only, so maybe before the batch ends */
    SB_SYNC_TEMPORARY = 1 << 4, /* a temporary import, or an export that takes the signal away */
};

enum sb_pipeline {
    SB_PIPELINE_LIBRARY = 1 << 0,
    SB_PIPELINE_OPTIMIZED_LINK = 1 << 1,
    SB_PIPELINE_FEEDBACK = 1 << 2, /* the driver told its time and whether the cache hit */
    SB_PIPELINE_CACHE_HIT = 1 << 3,
    SB_PIPELINE_DEFERRED = 1 << 4,
    SB_PIPELINE_FROM_BINARY = 1 << 5,
};

/* What an SB_OP_STAGE's hash is of. */
enum sb_code {
    SB_CODE_MODULE = 0, /* none: see the module's record */
    SB_CODE_SPIRV = 1,
    SB_CODE_IDENTIFIER = 2,
    SB_CODE_BINARY = 3,
};

/* A call or polling loop that had not ended at `seen_ns`. Repeated in each chunk while it lasts. */
struct sb_open_call {
    int64_t begin_ns, seen_ns;
    int32_t tid;
    uint32_t call;
};

#define SB_NO_TICKS UINT64_MAX

/* Tail: 64-bit ticks for each timed mark, or nothing. A batch that holds a labelled command buffer
 * more than once has a record for each part, in order. */
struct sb_batch_times {
    uint64_t batch;
    uint64_t begin_ticks, end_ticks;
    int64_t seen_ns; /* when the layer found it finished */
    uint32_t queue;
    uint16_t part, part_count;
};

/* Tail: the marks of the batch's command buffers, in order. */
struct sb_batch_marks {
    uint64_t batch;
    uint32_t queue;
    uint32_t unused;
};

enum sb_mark_kind {
    SB_MARK_BEGIN_LABEL = 1,
    SB_MARK_END_LABEL = 2,
    SB_MARK_INSERT_LABEL = 3,
    SB_MARK_BEGIN_PASS = 4,
    SB_MARK_END_PASS = 5,
    SB_MARK_PROBE = 6,    /* a timestamp that only measures what one costs */
    SB_MARK_LEFT_OUT = 7, /* stands for labels and passes that were not timed */
    SB_MARK_BEGIN_RUN = 8,
    SB_MARK_END_RUN =
        9, /* an sb_run_mark; it also begins the next run, as a pass's beginning does */
    SB_MARK_FIRST_USE = 10, /* an sb_run_mark, of a pipeline that no buffer has used before */
    SB_MARK_WORK = 11,      /* its text is an sb_work */
    SB_MARK_COUNT = 12,     /* an sb_run_mark, whose text is an sb_count */
};

/* A run is commands of one kind in a row. */
enum sb_run_kind {
    SB_RUN_DRAWS = 1,
    SB_RUN_DISPATCHES = 2,
    SB_RUN_RAYS = 3,
    SB_RUN_BUILDS = 4, /* of acceleration structures */
    SB_RUN_BUFFER_COPIES = 5,
    SB_RUN_UPLOADS = 6,
    SB_RUN_READBACKS = 7,
    SB_RUN_IMAGE_COPIES = 8, /* blits and resolves too */
};

/* In the place of an sb_mark. */
struct sb_run_mark {
    uint8_t kind;
    uint8_t timed;
    uint16_t text_size;
    uint32_t run;      /* sb_run_kind */
    uint64_t pipeline; /* or shader object; 0 if it had none, or several */
};

/* The commands with one label, or with no label and one pipeline, since the last boundary of a
 * command buffer, a render pass or a label that is not left out. A label's first 63 bytes follow. A
 * mark with neither has all that no other mark has, which may include more of theirs. */
struct sb_count {
    uint64_t commands;
    uint64_t size; /* in vertices, workgroups or rays */
};

/* name, key. An indirect command counts as one, of no size. */
#define SB_AMOUNTS(X)                                                                              \
    X(DRAWS, "draws")                                                                              \
    X(VERTICES, "vertices")                                                                        \
    X(DISPATCHES, "dispatches")                                                                    \
    X(WORKGROUPS, "workgroups")                                                                    \
    X(RAYS, "rays")                                                                                \
    X(BYTES_COPIED, "bytes_copied")                                                                \
    X(BYTES_UPLOADED, "bytes_uploaded")                                                            \
    X(TEXELS_COPIED, "texels_copied")                                                              \
    X(RAY_COMMANDS, "ray_commands")

enum sb_amount {
#define X(name, key) SB_##name,
    SB_AMOUNTS(X)
#undef X
    SB_AMOUNT_COUNT
};

/* What one command buffer holds, without its secondaries. */
struct sb_work {
    uint64_t amounts[SB_AMOUNT_COUNT];
};

enum sb_left_out {
    SB_LEFT_OUT_BUDGET = 1,
    SB_LEFT_OUT_TILER = 2, /* inside a render pass, on a tiling GPU */
    SB_LEFT_OUT_PERFORMANCE_QUERY = 3,
};

/* Followed by `text_size` bytes, a multiple of 8, padded with NULs. A pass's text has a byte for
 * each attachment: its VkFormat, or 255 for a higher one. */
struct sb_mark {
    uint8_t kind;
    uint8_t timed;
    uint16_t text_size;
    uint16_t width, height; /* of a render pass */
    uint64_t render_pass;
};

/* An SB_MARK_LEFT_OUT, in the place of an sb_mark. */
struct sb_left_out_mark {
    uint8_t kind;
    uint8_t timed;      /* 0 */
    uint16_t text_size; /* 0 */
    uint32_t reason;    /* sb_left_out */
    uint32_t count;
    uint32_t open; /* how many of them are labels that later marks end */
};

/* Tail: the label. */
struct sb_queue_label {
    int64_t time_ns;
    uint64_t next_batch;
    uint32_t queue;
    uint32_t kind; /* sb_mark_kind */
};

struct sb_heap {
    int64_t time_ns;
    uint64_t usage, budget;
    uint32_t device;
    uint16_t heap;
    uint16_t flags; /* VkMemoryHeapFlags */
};

enum sb_display_source {
    SB_DISPLAY_PROGRAM = 0, /* the game's own present timing */
    SB_DISPLAY_WAYLAND = 1,
    SB_DISPLAY_X11 = 2,
    SB_DISPLAY_XWAYLAND = 3,
    SB_DISPLAY_PRESENT_WAIT = 4,
    SB_DISPLAY_PRESENT_TIMING = 5,
};

enum sb_display_flag {
    SB_DISPLAY_DISCARDED = 1 << 0, /* it was never shown, and both of the clock's times are 0 */
};

/* The presentation engine told when a present was displayed, by a clock of its choice. */
struct sb_display {
    int64_t time_ns;
    uint64_t clock_ns;     /* that clock at `time_ns` */
    uint64_t displayed_ns; /* by that clock */
    uint64_t swapchain;
    uint64_t present_id;
    uint32_t id_role; /* of the present's operand that has the id */
    uint32_t device;
    uint32_t refresh_ns; /* 0 if it is not known, or varies */
    uint16_t source;     /* sb_display_source */
    uint16_t flags;
};

/* A submit returned, which the program marked as a frame's last with VK_EXT_frame_boundary. */
struct sb_frame_boundary {
    int64_t time_ns;
    uint64_t frame_id; /* the program's own */
    uint64_t number;   /* counts from 0 in each device */
    int32_t tid;
    uint32_t device;
};

/* Tail: the text. */
struct sb_itt_name {
    uint32_t name; /* not 0 */
    uint32_t unused;
};

/*               name   detail's type  value                id
 * TASK_BEGIN    task                                       the task's
 * TASK_END
 * SPAN_BEGIN    span   sb_itt_span                         the span's
 * SPAN_END             sb_itt_span                         the span's
 * MARKER        marker sb_itt_scope
 * COUNTER       track                 the bits of a double
 * METADATA      key    sb_itt_scope   sb_itt_data          the task's or span's, or 0: the latest
 * PAUSE, RESUME
 * HEARTBEAT, which only makes a chunk, so that the file tells how long a freeze lasted */
enum sb_itt_kind {
    SB_ITT_TASK_BEGIN = 1,
    SB_ITT_TASK_END = 2,
    SB_ITT_SPAN_BEGIN = 3,
    SB_ITT_SPAN_END = 4,
    SB_ITT_MARKER = 5,
    SB_ITT_COUNTER = 6,
    SB_ITT_METADATA = 7,
    SB_ITT_PAUSE = 8,
    SB_ITT_RESUME = 9,
    SB_ITT_HEARTBEAT = 10,
};

/* Unlike tasks these need not nest, and may end on another thread. */
enum sb_itt_span {
    SB_SPAN_TASK = 1,
    SB_SPAN_REGION = 2,
    SB_SPAN_EVENT = 3, /* which need not end */
    SB_SPAN_FRAME = 4,
};

enum sb_itt_scope {
    SB_SCOPE_PROCESS = 1,
    SB_SCOPE_THREAD = 2,
    SB_SCOPE_TASK = 3,
};

/* Numbers take 8 bytes each. */
enum sb_itt_data {
    SB_DATA_TEXT = 1,
    SB_DATA_UNSIGNED = 2,
    SB_DATA_SIGNED = 3,
    SB_DATA_DOUBLE = 4,
};

/* Tail: nothing, which reads as zeros, or an sb_itt_detail. */
struct sb_itt {
    int64_t time_ns;
    int32_t tid;
    uint32_t name, domain;
    uint16_t kind;
    uint16_t serial; /* counts the thread's TASK_BEGIN and TASK_END records, dropped ones too */
};

/* Followed by `data_size` bytes. */
struct sb_itt_detail {
    uint64_t id[3];
    uint64_t value;
    uint32_t type;
    uint32_t data_size;
};

enum sb_jit_event {
    SB_JIT_LOADED = 1,
    SB_JIT_UNLOADED = 2,
    SB_JIT_INLINED = 3, /* in the code at its address, which may be told of before or after */
};

/* Tail: `line_count` of sb_jit_line, the name, the source file, and `byte_count` bytes of code. */
struct sb_jit_code {
    int64_t time_ns;
    uint64_t address, size;
    uint64_t id; /* an unload is of the latest load that had it */
    int32_t tid;
    uint16_t event;
    uint16_t machine; /* as in an ELF header */
    uint32_t line_count, byte_count;
};

/* Holds from the end of the one before it. */
struct sb_jit_line {
    uint32_t end_offset, line;
};

/* An ELF file that a runtime loaded from memory. Tail: `section_count` of sb_jit_section, and then
 * the file. */
struct sb_jit_object {
    int64_t time_ns;
    uint64_t id; /* as in sb_jit_code, which also unloads it */
    int32_t tid;
    uint32_t section_count;
};

struct sb_jit_section {
    uint64_t file_offset, size, address;
};

#pragma GCC diagnostic pop

_Static_assert(sizeof(struct sb_left_out_mark) == sizeof(struct sb_mark), "marks are of one size");
_Static_assert(sizeof(struct sb_run_mark) == sizeof(struct sb_mark), "marks are of one size");

#define X(number, type, body, stream)                                                              \
    _Static_assert(sizeof(struct sb_##body) % 8 == 0, "bodies keep records aligned");
SB_RECORDS(X)
#undef X
