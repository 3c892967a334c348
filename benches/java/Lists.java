final class Lists extends Workload {
    private static final int LISTS = 16_000, LIST_LENGTH = 1000;

    private static Cell reversedSquares(Cell list) {
        Cell squares = null;
        for (; list != null; list = list.tail())
            squares = new Cell(new Box(list.head().value() * list.head().value()), squares);
        return squares;
    }

    private static Cell reversedOdds(Cell list) {
        Cell odds = null;
        for (; list != null; list = list.tail())
            if ((list.head().value() & 1) != 0) odds = new Cell(list.head(), odds);
        return odds;
    }

    @Override
    long run() {
        long checksum = 0;
        for (int i = 0, lists = scaled(LISTS); i < lists; i++) {
            Cell range = Cell.range(i, LIST_LENGTH);
            checksum = mix(checksum, Cell.sum(reversedOdds(reversedSquares(range))));
            clock.tickEvery(4, i);
        }
        return checksum;
    }
}
