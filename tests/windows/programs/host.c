/*
 * host.exe LIBRARY...
 *
 * Loads each library in turn, calls its work() on a thread with the library's name, and unloads it.
 * Then it waits in three ways.
 */
#include <windows.h>

#include <string.h>

#define FUNCTION __attribute__((noipa)) static
#define ROUNDS 40000000
#define WAIT_MS 60

static const char *path;

FUNCTION DWORD WINAPI run_library(void *unused)
{
    HRESULT(WINAPI * describe)
    (HANDLE, const WCHAR *) =
        (void *)GetProcAddress(GetModuleHandleA("kernel32.dll"), "SetThreadDescription");
    HMODULE library = LoadLibraryA(path);
    int (*work)(int) = (void *)GetProcAddress(library, "work");
    WCHAR name[MAX_PATH];

    if (!work)
        ExitProcess(1);
    MultiByteToWideChar(CP_UTF8, 0, strrchr(path, '/') + 1, -1, name, MAX_PATH);
    describe(GetCurrentThread(), name);
    work(ROUNDS);
    return !FreeLibrary(library);
}

FUNCTION BOOL wait_for_event(void)
{
    return WaitForSingleObject(CreateEventA(NULL, FALSE, FALSE, NULL), WAIT_MS) == WAIT_TIMEOUT;
}

FUNCTION BOOL wait_for_condition(void)
{
    CONDITION_VARIABLE condition = CONDITION_VARIABLE_INIT;
    SRWLOCK lock = SRWLOCK_INIT;

    AcquireSRWLockExclusive(&lock);
    return !SleepConditionVariableSRW(&condition, &lock, WAIT_MS, 0);
}

FUNCTION BOOL wait_for_time(void)
{
    return !SleepEx(WAIT_MS, FALSE);
}

FUNCTION void make_system_calls(void)
{
    MEMORY_BASIC_INFORMATION region;

    for (int i = 0; i < 400000; i++)
        VirtualQuery(&region, &region, sizeof(region));
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        path = argv[i];
        WaitForSingleObject(CreateThread(NULL, 0, run_library, NULL, 0, NULL), INFINITE);
    }
    make_system_calls();
    return !(wait_for_event() && wait_for_condition() && wait_for_time());
}
