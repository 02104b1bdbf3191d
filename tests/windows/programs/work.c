/* A library that needs nothing, so that it builds as mingw's C, as MSVC's C++ and for i386. */
#define EXPORT __declspec(dllexport) __attribute__((noinline))
#define FUNCTION static __attribute__((noinline))

static volatile unsigned sink;

static inline __attribute__((always_inline)) void mix(int rounds)
{
    for (int i = 0; i < rounds; i++)
        sink = sink * 1664525 + 1;
}

FUNCTION void leaf(int rounds)
{
    mix(rounds);
}

FUNCTION void large_frame(int rounds)
{
    volatile char bytes[3000];

    bytes[rounds % 3000] = 1;
    leaf(rounds);
    sink += bytes[0];
}

#ifdef __cplusplus
namespace world
{
template <typename T> struct Grid {
    EXPORT static void rebuild(T rounds)
    {
        large_frame(rounds);
        sink++;
    }
};
} // namespace world
#define rebuild world::Grid<int>::rebuild
#else
EXPORT void rebuild(int rounds)
{
    large_frame(rounds);
    sink++;
}
#endif

#ifdef __cplusplus
extern "C"
#endif
    EXPORT int
    work(int rounds)
{
    rebuild(rounds);
    return (int)sink & 0;
}
