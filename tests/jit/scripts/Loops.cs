using System.Runtime.CompilerServices;

class Loops
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long inner(long count)
    {
        long sum = 0;
        while (count-- > 0)
            sum = sum * 31 + count;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long outer()
    {
        long sum = 0;
        for (int i = 0; i < 100000; i++)
            sum += inner(10000);
        return sum;
    }

    static void Main() { System.Console.WriteLine(outer()); }
}
