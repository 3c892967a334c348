/** An immutable list of boxed numbers. The empty one is null. */
record Cell(Box head, Cell tail) {
    static Cell range(long first, int length) {
        Cell list = null;
        for (int i = length - 1; i >= 0; i--) list = new Cell(new Box(first + i), list);
        return list;
    }

    static long sum(Cell list) {
        long sum = 0;
        for (; list != null; list = list.tail) sum += list.head.value();
        return sum;
    }
}
