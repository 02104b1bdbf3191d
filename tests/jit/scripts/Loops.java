class Loops {
    static long inner(long count) {
        long sum = 0;
        while (count-- > 0)
            sum = sum * 31 + count;
        return sum;
    }

    static long outer() {
        long sum = 0;
        for (int i = 0; i < 50000; i++)
            sum += inner(10000);
        return sum;
    }

    public static void main(String[] arguments) { System.out.println(outer()); }
}
