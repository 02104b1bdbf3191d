// With -Xbatch, frame 30 waits while `heavy` is compiled. The test repeats the marked line.
class Hitch {
    static native void endFrame();

    static long heavy(long x) {
        if (x % 7 == 1) x = x * 31 + 5; // repeated
        return x;
    }

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        endFrame();
        for (int frame = 0; frame < 60; frame++) {
            for (int i = 0; frame == 30 && i < 30000; i++)
                heavy(i);
            endFrame();
        }
    }
}
