/* Besides paths, a perf.data that perf wrote has the host's name and the command line among its
 * features. Its copies of the main thread's stack reach the arguments and the environment. */
#include <zstd.h>

#include "import/perf/perf_header.h"
#include "privacy/copy.h"
#include "util/alloc.h"

#define FEATURE_HOSTNAME 3
#define FEATURE_CMDLINE 11
#define BUILD_ID_HEAD_SIZE (sizeof(struct perf_event_header) + sizeof(uint32_t) + 24)
/* Whatever these bytes are, they fit one record once packed. */
#define PACKED_PIECE_SIZE 60000
#define MIN_TEXT_WORDS 2

struct perf_copy {
    struct copy *out;
    struct perf_header header;
    ZSTD_DStream *zstd;
    VEC(uint8_t) unpacked, repacked;
};

/* Of a 64-bit program only addresses are kept, which are all that unwinding needs. Arm signs return
 * addresses in their upper bits. */
static void blank_all_but_addresses(uint8_t *bytes, size_t size)
{
    for (uint8_t *word = bytes; word + 8 <= bytes + size; word += 8) {
        if (word[7] || (word[6] && word[5] != 0xff && word[5] != 0xaa))
            memset(word, 0, 8);
    }
}

static bool is_text_word(const uint8_t *word)
{
    for (size_t i = 0; i < 8; i++) {
        if (word[i] ? word[i] < ' ' || word[i] >= 0xf5 : i && !word[i - 1])
            return false;
    }
    return true;
}

/* Any four bytes may be a 32-bit address, so there it takes a run of them to be text. */
static void blank_text(uint8_t *bytes, size_t size)
{
    size_t run = 0;

    for (uint8_t *word = bytes; word + 8 <= bytes + size; word += 8) {
        run = is_text_word(word) ? run + 1 : 0;
        if (run >= MIN_TEXT_WORDS)
            memset(word - 8, 0, 16);
    }
}

static void copy_sample(struct copy *out, struct cursor bytes, const struct perf_sample *sample)
{
    uint8_t *draft = (uint8_t *)copy_draft(out, bytes);

    if (sample->raw.left)
        user_names_hide(out->names, (char *)draft + (sample->raw.at - bytes.at), sample->raw.left);
    if (sample->registers.left)
        blank_all_but_addresses(draft + (sample->registers.at - bytes.at), sample->registers.left);
    if (sample->stack.at) {
        /* perf leaves what the ring held before in the part of a copy that it did not need. */
        uint8_t *stack = draft + (sample->stack.at - bytes.at);
        uint64_t room;

        memcpy(&room, stack - sizeof(room), sizeof(room));
        if (sample->register_abi == PERF_SAMPLE_REGS_ABI_32)
            blank_text(stack, sample->stack.left);
        else
            blank_all_but_addresses(stack, sample->stack.left);
        memset(stack + sample->stack.left, 0, (size_t)room - sample->stack.left);
    }
    copy_plain(out, cursor_over(draft, bytes.left));
}

static void copy_blanked_strings(struct copy *out, struct cursor strings)
{
    char *draft = copy_draft(out, strings);
    struct cursor rest = strings;

    while (rest.left > sizeof(uint32_t)) {
        uint32_t size = cursor_u32(&rest);
        struct cursor text = cursor_split(&rest, MIN(size, rest.left));
        memset(draft + (text.at - strings.at), 0, text.left);
    }
    copy_plain(out, cursor_over(draft, strings.left));
}

static void copy_feature(struct copy *out, uint64_t feature, struct cursor contents)
{
    struct perf_event_header head;
    struct cursor record;

    while (feature == PERF_FEATURE_BUILD_ID && perf_record_next(&contents, &head, &record))
        copy_masked_after(out, record, BUILD_ID_HEAD_SIZE);
    if (feature == FEATURE_CMDLINE)
        copy_plain(out, cursor_split(&contents, MIN(sizeof(uint32_t), contents.left)));
    if (feature == FEATURE_CMDLINE || feature == FEATURE_HOSTNAME)
        copy_blanked_strings(out, contents);
    else
        copy_masked(out, contents);
}

static bool decode(const struct perf_copy *perf, struct cursor bytes, struct perf_record *record)
{
    const struct perf_event *event = perf_header_event(&perf->header, bytes);

    return event && perf_record_decode(record, &event->attr, bytes);
}

/* Keeps only the header of what cannot be made safe. Readers would skip it. */
static void copy_blanked(struct copy *out, struct cursor bytes, size_t head_size)
{
    char *draft = copy_draft(out, bytes);

    memset(draft + head_size, 0, bytes.left - head_size);
    copy_plain(out, cursor_over(draft, bytes.left));
}

static void copy_record(struct perf_copy *perf, struct copy *out, uint32_t type,
                        struct cursor bytes)
{
    struct perf_record record;

    if (type == PERF_USER_FEATURE && bytes.left >= 2 * sizeof(uint64_t)) {
        struct cursor head = cursor_split(&bytes, 2 * sizeof(uint64_t));
        copy_plain(out, head);
        cursor_u64(&head);
        copy_feature(out, cursor_u64(&head), bytes);
    } else if (type == PERF_USER_BUILD_ID) {
        copy_masked_after(out, bytes, BUILD_ID_HEAD_SIZE);
    } else if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) {
        copy_plain(out, bytes);
    } else if (type != PERF_RECORD_SAMPLE) {
        copy_masked_after(out, bytes, sizeof(struct perf_event_header));
    } else if (decode(perf, bytes, &record)) {
        copy_sample(out, bytes, &record.sample);
    } else {
        copy_blanked(out, bytes, sizeof(struct perf_event_header));
    }
}

static void add_repacked(void *user, const void *bytes, size_t size)
{
    struct perf_copy *perf = user;

    vec_append(&perf->repacked, bytes, size);
}

static void write_repacked(struct perf_copy *perf)
{
    static uint8_t packed[ZSTD_COMPRESSBOUND(PACKED_PIECE_SIZE)];

    for (size_t at = 0; at < perf->repacked.count; at += PACKED_PIECE_SIZE) {
        size_t size = ZSTD_compress(packed, sizeof(packed), perf->repacked.items + at,
                                    MIN(perf->repacked.count - at, PACKED_PIECE_SIZE), 1);
        struct perf_event_header head = {PERF_USER_COMPRESSED, 0, (uint16_t)(sizeof(head) + size)};

        if (ZSTD_isError(size))
            break;
        copy_plain(perf->out, cursor_over(&head, sizeof(head)));
        copy_plain(perf->out, cursor_over(packed, size));
    }
    perf->repacked.count = 0;
}

/* Returns false at damage, after which no reader can go on. */
static bool repack(struct perf_copy *perf, struct cursor packed)
{
    struct copy inner = {.names = perf->out->names, .write = add_repacked, .user = perf};
    ZSTD_inBuffer in = {packed.at, packed.left, 0};
    ZSTD_outBuffer out = {0};
    bool ok = perf->zstd || (perf->zstd = ZSTD_createDStream());

    while (ok && (in.pos < in.size || out.pos == out.size)) {
        vec_reserve(&perf->unpacked, ZSTD_DStreamOutSize());
        out = (ZSTD_outBuffer){perf->unpacked.items, perf->unpacked.capacity, perf->unpacked.count};
        ok = !ZSTD_isError(ZSTD_decompressStream(perf->zstd, &out, &in));

        struct cursor rest = cursor_over(out.dst, out.pos), record;
        struct perf_event_header head;
        while (perf_record_next(&rest, &head, &record))
            copy_record(perf, &inner, head.type, record);
        ok &= rest.left <= UINT16_MAX;
        memmove(perf->unpacked.items, rest.at, rest.left);
        perf->unpacked.count = rest.left;
        write_repacked(perf);
    }
    copy_finish(&inner);
    return ok;
}

static bool next_record(struct cursor *records, struct perf_event_header *head,
                        struct cursor *record)
{
    struct cursor rest = *records;

    if (!perf_record_next(&rest, head, record) || !head->type || head->type > UINT8_MAX)
        return false;
    *records = rest;
    return true;
}

static bool is_at_records(struct cursor records)
{
    struct perf_event_header head;
    struct cursor record;

    for (int i = 0; i < 3 && records.left; i++) {
        if (!next_record(&records, &head, &record))
            return false;
    }
    return true;
}

static void skip_damage(struct copy *out, struct cursor *records)
{
    struct cursor damaged = *records;

    do
        cursor_take(records, MIN(sizeof(uint32_t), records->left));
    while (!is_at_records(*records));
    damaged.left -= records->left;
    copy_blanked(out, damaged, MIN(sizeof(struct perf_event_header), damaged.left));
}

static void copy_records(struct perf_copy *perf, struct cursor records)
{
    struct perf_event_header head;
    struct cursor record;

    for (bool ok = true; ok && records.left;) {
        if (!next_record(&records, &head, &record)) {
            skip_damage(perf->out, &records);
            continue;
        }

        struct cursor fields = record;
        cursor_take(&fields, sizeof(head));
        if (head.type == PERF_USER_COMPRESSED2)
            fields = cursor_split(&fields, cursor_u64(&fields));
        if (head.type == PERF_USER_COMPRESSED || head.type == PERF_USER_COMPRESSED2) {
            ok = repack(perf, fields);
            continue;
        }

        uint64_t trailing_size = head.type == PERF_USER_TRACING_DATA ? cursor_u32(&fields)
                                 : head.type == PERF_USER_AUXTRACE   ? cursor_u64(&fields)
                                                                     : 0;
        if (head.type == PERF_USER_ATTR)
            perf_header_add_record(&perf->header, record, (struct cursor){0});
        copy_record(perf, perf->out, head.type, record);
        copy_masked(perf->out, cursor_split(&records, MIN(trailing_size, records.left)));
    }
}

static void copy_data(struct copy *out, const struct input_file *file)
{
    struct perf_copy perf = {.out = out};

    perf_header_init(&perf.header, file);
    copy_records(&perf, perf.header.records);
    perf_header_finish(&perf.header);
    ZSTD_freeDStream(perf.zstd);
    vec_finish(&perf.unpacked);
    vec_finish(&perf.repacked);
}

/* The features are laid out anew behind their table, so nothing that lay between them is kept. */
static void copy_features(struct copy *out, const struct input_file *file,
                          const struct perf_file_header *head, struct cursor table)
{
    struct cursor contents[64] = {0};
    uint64_t features = head->features[0];
    uint64_t offset = head->data.offset + head->data.size +
                      (uint64_t)__builtin_popcountll(features) * sizeof(struct perf_section);

    for (unsigned feature = 0; feature < ARRAY_SIZE(contents); feature++) {
        struct cursor whole = cursor_over(file->bytes, file->size);
        struct perf_section section;

        if (!(features >> feature & 1))
            continue;
        cursor_read(&table, &section, sizeof(section));
        cursor_take(&whole, section.offset);
        contents[feature] = cursor_split(&whole, section.size);
        section = (struct perf_section){offset, contents[feature].left};
        copy_plain(out, cursor_over(&section, sizeof(section)));
        offset += section.size;
    }
    for (unsigned feature = 0; feature < ARRAY_SIZE(contents); feature++)
        copy_feature(out, feature, contents[feature]);
}

void copy_perf_data(struct copy *copy, const struct input_file *file)
{
    struct cursor whole = cursor_over(file->bytes, file->size);
    struct perf_header header;
    struct perf_file_header head;
    bool is_readable = !perf_header_init(&header, file) && header.records.at;
    struct cursor records = header.records;

    perf_header_finish(&header);
    if (!is_readable) {
        copy_plain(copy, cursor_split(&whole, MIN(PERF_PIPE_HEADER_SIZE, whole.left)));
        return;
    }

    struct cursor before = cursor_split(&whole, (size_t)(records.at - whole.at));
    cursor_take(&whole, records.left);
    if (!whole.left || before.left < sizeof(head)) {
        copy_plain(copy, before);
        copy_data(copy, file);
        return;
    }

    /* Records that are packed again change their size. */
    struct copy measure = {.names = copy->names};
    copy_data(&measure, file);
    cursor_read(&before, &head, sizeof(head));
    head.data.size = measure.size;
    copy_finish(&measure);

    copy_plain(copy, cursor_over(&head, sizeof(head)));
    copy_plain(copy, before);
    copy_data(copy, file);
    copy_features(copy, file, &head, whole);
}
