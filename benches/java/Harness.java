import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Runs one workload, and prints the same line of JSON as harness.c. An untimed run at a small scale
 * comes first, so that the timed one finds its classes loaded and its hot code compiled.
 */
public final class Harness {
    private static final double WARM_UP_SCALE = 0.1;

    private static Workload create(String name, double scale) {
        Workload workload = switch (name) {
            case "binary-trees" -> new BinaryTrees();
            case "cache" -> new Cache();
            case "documents" -> new Documents();
            case "gcbench" -> new GcBench();
            case "large-arrays" -> new LargeArrays();
            case "lists" -> new Lists();
            case "message-window" -> new MessageWindow();
            case "persistent-map" -> new PersistentMap();
            case "splay" -> new Splay();
            case "threads-1" -> new Threads(1);
            case "threads-2" -> new Threads(2);
            case "threads-100" -> new Threads(100);
            default -> throw new IllegalArgumentException("no workload in Java is named " + name);
        };
        workload.scale = scale;
        return workload;
    }

    private static long peakRssBytes() throws IOException {
        for (String line : Files.readAllLines(Path.of("/proc/self/status")))
            if (line.startsWith("VmHWM:")) return 1024 * Long.parseLong(line.split("\\s+")[1]);
        throw new IOException("no VmHWM in /proc/self/status");
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length < 2 || arguments.length > 3) {
            System.err.println("usage: Harness NAME SCALE [GC log to empty after the warm-up]");
            System.exit(1);
        }
        double scale = Double.parseDouble(arguments[1]);
        create(arguments[0], WARM_UP_SCALE * Math.min(scale, 1)).run();
        // HotSpot opens its log for appending, so it carries on from the new end.
        if (arguments.length == 3) Files.write(Path.of(arguments[2]), new byte[0]);

        Workload workload = create(arguments[0], scale);
        long start = System.nanoTime();
        workload.clock.restart();
        long checksum = workload.run();
        workload.clock.tick();
        long elapsed = System.nanoTime() - start;
        long peakRss = peakRssBytes();
        System.out.printf(
                "{\"checksum\": \"%016x\", \"peak_rss_bytes\": %s, \"longest_stall_ns\": %s, "
                        + "\"workload_ns\": %s}%n",
                checksum, peakRss, workload.clock.longestStall(), elapsed);
    }
}
