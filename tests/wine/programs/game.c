/*
 * A D3D11 game in small, with a stutter of known cause.
 *
 *     game.exe [frames=N] [stall=FRAME] [stall_ms=MS] [compile=1] [wait=address] [timeout=FRAME]
 *
 * Each frame the main thread wakes a worker, waits for it, draws and presents. The worker reads a
 * file and runs simulate(). In frame `stall` it also spends `stall_ms` of CPU time in
 * rebuild_navmesh(). With `compile`, a third thread makes shaders that nothing uses during the
 * stall. `wait=address` makes the main thread wait on a condition variable, which does not go
 * through wineserver, instead of a semaphore. In frame `timeout` the main thread waits in vain for
 * `stall_ms`, while a thread that nobody needs is busy throughout.
 *
 * It prints its Windows ids, QueryPerformanceCounter around the stall, and the mean time of all
 * but the first quarter of its frames, as KEY=VALUE.
 */
#define COBJMACROS
#include <windows.h>

#include <d3d11_1.h>
#include <d3dcompiler.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE 128
#define UNUSED_SHADERS 24

#define CHECK(call) check(#call, call)

typedef HRESULT WINAPI describe_function(HANDLE thread, const WCHAR *name);

static struct {
    int frames, stall, stall_ms, timeout;
    bool compile, wait_on_address;
} options = {.frames = 60, .stall = -1, .stall_ms = 300, .timeout = -1};

static IDXGISwapChain *swapchain;
static ID3D11Device *device;
static ID3D11DeviceContext *context;
static ID3D11RenderTargetView *target;
static ID3DBlob *unused_code[UNUSED_SHADERS];

static HANDLE start_work, work_done, start_compiling;
static SRWLOCK lock = SRWLOCK_INIT;
static CONDITION_VARIABLE progress = CONDITION_VARIABLE_INIT;
static int frames_simulated;
static volatile unsigned sink;

static void check(const char *call, HRESULT result)
{
    if (FAILED(result)) {
        fprintf(stderr, "%s: %08lx\n", call, (unsigned long)result);
        exit(EXIT_FAILURE);
    }
}

static long long now_ns(void)
{
    LARGE_INTEGER count, frequency;

    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return count.QuadPart * (1000000000 / frequency.QuadPart);
}

static long long cpu_time_ms(void)
{
    FILETIME made, ended, kernel, user;

    GetThreadTimes(GetCurrentThread(), &made, &ended, &kernel, &user);
    return ((long long)user.dwHighDateTime << 32 | user.dwLowDateTime) / 10000;
}

static void introduce_thread(const char *key, const WCHAR *name)
{
    describe_function *describe =
        (void *)GetProcAddress(GetModuleHandleA("kernel32.dll"), "SetThreadDescription");

    CHECK(describe(GetCurrentThread(), name));
    printf("%s=%lu\n", key, GetCurrentThreadId());
}

__attribute__((noinline)) static void simulate(void)
{
    for (unsigned i = 0; i < 200000; i++)
        sink = sink * 1664525 + i;
}

__attribute__((noinline)) static void rebuild_navmesh(void)
{
    for (long long end_ms = cpu_time_ms() + options.stall_ms; cpu_time_ms() < end_ms;) {
        for (unsigned i = 0; i < 4000000; i++)
            sink = sink * 22695477 + i;
    }
}

__attribute__((noinline)) static void stall(void)
{
    long long begin_ns = now_ns();

    SetEvent(start_compiling);
    rebuild_navmesh();
    printf("stall_begin_ns=%lld\nstall_end_ns=%lld\n", begin_ns, now_ns());
}

static void announce_work(void)
{
    if (!options.wait_on_address) {
        ReleaseSemaphore(work_done, 1, NULL);
        return;
    }
    AcquireSRWLockExclusive(&lock);
    frames_simulated++;
    ReleaseSRWLockExclusive(&lock);
    WakeConditionVariable(&progress);
}

__attribute__((noinline)) static void wait_for_worker(int frame)
{
    if (!options.wait_on_address) {
        if (WaitForSingleObject(work_done, INFINITE) != WAIT_OBJECT_0)
            exit(EXIT_FAILURE);
        return;
    }
    AcquireSRWLockExclusive(&lock);
    while (frames_simulated <= frame)
        SleepConditionVariableSRW(&progress, &lock, INFINITE, 0);
    ReleaseSRWLockExclusive(&lock);
}

static DWORD WINAPI worker_main(void *unused)
{
    char path[MAX_PATH], block[4096];
    DWORD size;

    /* Longer than the 15 bytes that Linux keeps. */
    introduce_thread("worker_tid", L"game-simulation-worker");
    GetModuleFileNameA(NULL, path, sizeof(path));
    HANDLE file = CreateFileA(path, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);

    for (int frame = 0; frame < options.frames; frame++) {
        WaitForSingleObject(start_work, INFINITE);
        SetFilePointer(file, 0, NULL, FILE_BEGIN);
        ReadFile(file, block, sizeof(block), &size, NULL);
        simulate();
        if (frame == options.stall)
            stall();
        announce_work();
    }
    CloseHandle(file);
    return 0;
}

static ID3DBlob *compile(const char *source, const char *profile)
{
    ID3DBlob *code;

    CHECK(D3DCompile(source, strlen(source), NULL, NULL, NULL, "main", profile, 0, 0, &code, NULL));
    return code;
}

static ID3D11PixelShader *create_pixel_shader(ID3DBlob *code)
{
    ID3D11PixelShader *shader;

    CHECK(ID3D11Device_CreatePixelShader(device, ID3D10Blob_GetBufferPointer(code),
                                         ID3D10Blob_GetBufferSize(code), NULL, &shader));
    return shader;
}

static void prepare_unused_shaders(void)
{
    char source[4096];

    for (int i = 0; i < UNUSED_SHADERS; i++) {
        char *end = source + sprintf(source, "float4 main(float4 p : SV_Position) : SV_Target {");
        for (int step = 0; step < 20; step++)
            end += sprintf(end, "p = p * p.yzwx + %d.%d;", i, step);
        sprintf(end, "return p; }");
        unused_code[i] = compile(source, "ps_4_0");
    }
}

/* DXVK compiles each new shader on threads of its own. */
static DWORD WINAPI streamer_main(void *unused)
{
    introduce_thread("streamer_tid", L"game-streamer");
    WaitForSingleObject(start_compiling, INFINITE);
    for (int i = 0; i < UNUSED_SHADERS; i++)
        create_pixel_shader(unused_code[i]);
    return 0;
}

static DWORD WINAPI mixer_main(void *unused)
{
    introduce_thread("mixer_tid", L"game-mixer");
    for (;;)
        simulate();
    return 0;
}

__attribute__((noinline)) static void wait_for_lobby(void)
{
    if (WaitForSingleObject(CreateEventA(NULL, FALSE, FALSE, NULL), options.stall_ms) !=
        WAIT_TIMEOUT)
        exit(EXIT_FAILURE);
}

static void create_device(void)
{
    ID3D11Resource *image;
    DXGI_SWAP_CHAIN_DESC description = {
        .BufferDesc = {.Width = SIZE, .Height = SIZE, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
        .SampleDesc = {.Count = 1},
        .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
        .BufferCount = 2,
        .OutputWindow = CreateWindowA("static", "game", WS_POPUP | WS_VISIBLE, 0, 0, SIZE, SIZE,
                                      NULL, NULL, NULL, NULL),
        .Windowed = TRUE,
    };

    CHECK(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0,
                                        D3D11_SDK_VERSION, &description, &swapchain, &device, NULL,
                                        &context));
    CHECK(IDXGISwapChain_GetBuffer(swapchain, 0, &IID_ID3D11Resource, (void **)&image));
    CHECK(ID3D11Device_CreateRenderTargetView(device, image, NULL, &target));
    ID3D11Resource_Release(image);
}

static void bind_triangle(void)
{
    static const float corners[] = {-1, -1, 0, 1, 0, 1, 0, 1, 1, -1, 0, 1};
    const D3D11_INPUT_ELEMENT_DESC element = {"POSITION", 0, DXGI_FORMAT_R32G32B32A32_FLOAT};
    const D3D11_BUFFER_DESC description = {sizeof(corners), D3D11_USAGE_IMMUTABLE,
                                           D3D11_BIND_VERTEX_BUFFER};
    const D3D11_VIEWPORT viewport = {0, 0, SIZE, SIZE, 0, 1};
    const UINT stride = sizeof(corners) / 3, offset = 0;
    ID3DBlob *code =
        compile("float4 main(float4 p : POSITION) : SV_Position { return p; }", "vs_4_0");
    const void *bytes = ID3D10Blob_GetBufferPointer(code);
    size_t size = ID3D10Blob_GetBufferSize(code);
    ID3D11VertexShader *shader;
    ID3D11InputLayout *layout;
    ID3D11Buffer *vertices;

    CHECK(ID3D11Device_CreateVertexShader(device, bytes, size, NULL, &shader));
    CHECK(ID3D11Device_CreateInputLayout(device, &element, 1, bytes, size, &layout));
    CHECK(ID3D11Device_CreateBuffer(device, &description, &(D3D11_SUBRESOURCE_DATA){corners},
                                    &vertices));
    code = compile("float4 main() : SV_Target { return float4(0, 1, 0, 1); }", "ps_4_0");

    ID3D11DeviceContext_IASetInputLayout(context, layout);
    ID3D11DeviceContext_IASetVertexBuffers(context, 0, 1, &vertices, &stride, &offset);
    ID3D11DeviceContext_IASetPrimitiveTopology(context, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    ID3D11DeviceContext_VSSetShader(context, shader, NULL, 0);
    ID3D11DeviceContext_PSSetShader(context, create_pixel_shader(code), NULL, 0);
    ID3D11DeviceContext_RSSetViewports(context, 1, &viewport);
}

static void parse_options(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        int value = atoi(argv[i] + strcspn(argv[i], "0123456789"));

        if (!strncmp(argv[i], "frames=", 7))
            options.frames = value;
        else if (!strncmp(argv[i], "stall=", 6))
            options.stall = value;
        else if (!strncmp(argv[i], "stall_ms=", 9))
            options.stall_ms = value;
        else if (!strncmp(argv[i], "timeout=", 8))
            options.timeout = value;
        else if (!strcmp(argv[i], "compile=1"))
            options.compile = true;
        else if (!strcmp(argv[i], "wait=address"))
            options.wait_on_address = true;
        else
            check(argv[i], E_INVALIDARG);
    }
}

static void run_frames(void)
{
    static const float sky[] = {0, 0, 1, 1};
    int warm_frames = options.frames - options.frames / 4;
    ID3DUserDefinedAnnotation *markers;
    MSG message;

    CHECK(ID3D11DeviceContext_QueryInterface(context, &IID_ID3DUserDefinedAnnotation,
                                             (void **)&markers));
    for (int frame = 0; frame < options.frames; frame++) {
        if (frame == options.frames - warm_frames)
            puts("begin");
        while (PeekMessageA(&message, NULL, 0, 0, PM_REMOVE))
            DispatchMessageA(&message);
        SetEvent(start_work);
        wait_for_worker(frame);
        if (frame == options.timeout)
            wait_for_lobby();

        ID3DUserDefinedAnnotation_BeginEvent(markers, L"Draw the world");
        ID3D11DeviceContext_OMSetRenderTargets(context, 1, &target, NULL);
        ID3D11DeviceContext_ClearRenderTargetView(context, target, sky);
        ID3D11DeviceContext_Draw(context, 3, 0);
        ID3DUserDefinedAnnotation_EndEvent(markers);
        CHECK(IDXGISwapChain_Present(swapchain, 0, 0));
    }
    printf("end frames=%d\n", warm_frames);
    ID3DUserDefinedAnnotation_Release(markers);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    parse_options(argc, argv);
    printf("pid=%lu\n", GetCurrentProcessId());
    introduce_thread("main_tid", L"game-main");
    create_device();
    bind_triangle();

    start_work = CreateEventA(NULL, FALSE, FALSE, NULL);
    work_done = CreateSemaphoreA(NULL, 0, 1, NULL);
    start_compiling = CreateEventA(NULL, TRUE, FALSE, NULL);
    if (options.compile) {
        prepare_unused_shaders();
        CreateThread(NULL, 0, streamer_main, NULL, 0, NULL);
    }
    if (options.timeout >= 0)
        CreateThread(NULL, 0, mixer_main, NULL, 0, NULL);
    HANDLE worker = CreateThread(NULL, 0, worker_main, NULL, 0, NULL);
    run_frames();
    WaitForSingleObject(worker, INFINITE);

    /* Releasing the swapchain waits for the last present. */
    ID3D11DeviceContext_ClearState(context);
    ID3D11RenderTargetView_Release(target);
    IDXGISwapChain_Release(swapchain);
    printf("presented=%d\n", options.frames);
    return 0;
}
