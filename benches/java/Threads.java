import java.util.concurrent.Phaser;

final class Threads extends Workload {
    private static final int TASKS = 100, LISTS_PER_TASK = 6000, LIST_LENGTH = 50, KEPT_LISTS = 32;

    private final int threads;
    private final Phaser start;

    Threads(int threads) {
        this.threads = threads;
        start = new Phaser(threads);
    }

    private long runTask(int task, StallClock ownClock) {
        Cell[] kept = new Cell[KEPT_LISTS];
        long checksum = 0;
        for (int i = 0, count = scaled(LISTS_PER_TASK); i < count; i++) {
            int oldest = i % KEPT_LISTS;
            checksum = mix(checksum, Cell.sum(kept[oldest]));
            kept[oldest] = Cell.range(task + i, LIST_LENGTH);
            ownClock.tickEvery(128, i);
        }
        return checksum;
    }

    private final class Worker extends Thread {
        private final int index;
        long sum, longestStall;

        Worker(int index) {
            this.index = index;
        }

        @Override
        public void run() {
            start.arriveAndAwaitAdvance();
            StallClock ownClock = new StallClock();
            for (int task = index; task < TASKS; task += threads) sum += runTask(task, ownClock);
            ownClock.tick();
            longestStall = ownClock.longestStall();
        }
    }

    @Override
    long run() throws InterruptedException {
        Worker[] workers = new Worker[threads];
        for (int i = 0; i < threads; i++) {
            workers[i] = new Worker(i);
            workers[i].start();
        }
        long sum = 0;
        for (Worker worker : workers) {
            worker.join();
            sum += worker.sum;
            clock.noteStall(worker.longestStall);
        }
        clock.restart();
        return sum;
    }
}
