// Frame 30 compiles `heavy`. The test repeats the marked line.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

class Hitch
{
    [DllImport("frame")]
    static extern void end_frame();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long heavy(long x, int turns)
    {
        while (turns-- > 0) {
            if (x % 7 == 1) x = x * 31 + turns; // repeated
        }
        return x;
    }

    static void Main()
    {
        end_frame();
        for (int frame = 0; frame < 60; frame++) {
            if (frame == 30)
                heavy(1, 1000);
            end_frame();
        }
    }
}
