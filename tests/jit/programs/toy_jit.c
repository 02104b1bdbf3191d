/*
 * toy_jit dump|late|tsc|ahead|map
 * A JIT that does what no packaged runtime can be made to. Its code has no frame pointer, and calls
 * back into the program. "first" runs, then "second" at the same address, and then "second" again
 * after a move. Each calls a function of its own, by which a sample shows what its name must be.
 * With "late" the dump is written at exit, with "tsc" its times are ticks, and with "ahead" its
 * clock is 20 ms ahead.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jit/dump_writer.h"
#include "programs/cpu/burn.h"

#define TURN_MS 60

static const uint8_t code[] = {
    0x55,                   /* push %rbp */
    0x31, 0xed,             /* xor %ebp, %ebp */
    0x48, 0x83, 0xec, 0x10, /* sub $16, %rsp */
    0xff, 0xd7,             /* call *%rdi */
    0x48, 0x83, 0xc4, 0x10, /* add $16, %rsp */
    0x5d,                   /* pop %rbp */
    0xc3,                   /* ret */
    0x90,
};

/* It is taken to follow the code. */
static const uint8_t eh_frame[] = {
    /* The common entry: "zR", pc-relative pointers, and the return address at the stack pointer. */
    20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0,
    /* The function, which starts 48 bytes before its pointer. */
    28, 0, 0, 0, 28, 0, 0, 0, 0xd0, 0xff, 0xff, 0xff, sizeof(code), 0, 0, 0, 0,
    /* The frame's size after each instruction that changes it, and where %rbp is. */
    0x41, 0x0e, 16, 0x86, 2, 0x46, 0x0e, 32, 0x46, 0x0e, 16, 0x41, 0x0e, 8, 0, 0, 0, 0, 0};

static struct dump dump;
static const char *mode;

static int is(const char *name)
{
    return !strcmp(mode, name);
}

static uint64_t now(void)
{
    if (is("tsc"))
        return __builtin_ia32_rdtsc();
    return (uint64_t)now_ns(CLOCK_MONOTONIC) + (is("ahead") ? 20000000 : 0);
}

static void open_file(void)
{
    static char buffer[1 << 16];
    char path[64];

    dump.pid = (uint32_t)getpid();
    snprintf(path, sizeof(path), is("map") ? "/tmp/perf-%u.map" : "jit-%u.dump", dump.pid);
    dump.file = fopen(path, "w+");
    if (!dump.file)
        exit(1);
    setvbuf(dump.file, buffer, is("late") ? _IOFBF : _IONBF, sizeof(buffer));
    if (is("map"))
        return;
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump.file), 0) == MAP_FAILED)
        exit(1);
    dump_header(&dump, now(), is("tsc"));
}

static void load(uint8_t *at, const char *name, int line)
{
    const struct dump_line lines[] = {{0, line}, {7, line + 1}, {9, line + 2}};

    memcpy(at, code, sizeof(code));
    if (is("map")) {
        fprintf(dump.file, "%p %zx %s\n", (void *)at, sizeof(code), name);
        return;
    }
    dump_lines(&dump, now(), (uintptr_t)at, "/game/toy.script", lines, 3);
    dump_unwind(&dump, now(), eh_frame, sizeof(eh_frame));
    dump_load(&dump, now(), (uintptr_t)at, name, code, sizeof(code));
}

FUNCTION void in_first(void)
{
    burn(TURN_MS);
}

FUNCTION void in_second(void)
{
    burn(TURN_MS);
}

FUNCTION void in_moved(void)
{
    burn(TURN_MS);
}

FUNCTION void enter(uint8_t *at, void (*callback)(void))
{
    ((void (*)(void (*)(void)))at)(callback);
}

int main(int argc, char **argv)
{
    uint8_t *memory =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (argc != 2 || memory == MAP_FAILED)
        return 2;
    mode = argv[1];
    open_file();
    printf("pid %u began %lld\n", dump.pid, (long long)now_ns(CLOCK_MONOTONIC));
    load(memory, "first", 10);
    printf("loaded %lld\n", (long long)now_ns(CLOCK_MONOTONIC));
    load(memory + 64, "unused", 30);
    enter(memory, in_first);
    load(memory, "second", 20);
    enter(memory, in_second);

    memcpy(memory + 128, code, sizeof(code));
    if (is("map"))
        load(memory + 128, "second", 20);
    else
        dump_move(&dump, now(), dump.count, (uintptr_t)memory, (uintptr_t)memory + 128,
                  sizeof(code));
    enter(memory + 128, in_moved);
    return fclose(dump.file);
}
