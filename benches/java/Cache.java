final class Cache extends Workload {
    private static final int ENTRIES = 150_000_000 / 72, UPDATES = 4_000_000, RECORD_FIELDS = 5;

    private static final class Entry {
        final Entry next;
        final long key;
        long[] value;

        Entry(Entry next, long key, long[] value) {
            this.next = next;
            this.key = key;
            this.value = value;
        }
    }

    private static long[] newRecord(long version) {
        long[] fields = new long[RECORD_FIELDS];
        for (int i = 0; i < RECORD_FIELDS; i++) fields[i] = version + i;
        return fields;
    }

    private static void put(Entry[] cache, long key, long[] value) {
        int bucket = (int) ((mix(0, key) >>> 32) * cache.length >>> 32);
        for (Entry found = cache[bucket]; found != null; found = found.next) {
            if (found.key != key) continue;
            found.value = value;
            return;
        }
        cache[bucket] = new Entry(cache[bucket], key, value);
    }

    @Override
    long run() {
        int entries = scaled(ENTRIES), steps = entries + scaled(UPDATES);
        Entry[] cache = new Entry[entries];
        Lcg random = new Lcg();
        for (int step = 0; step < steps; step++) {
            long key = step < entries ? step : random.below(entries);
            put(cache, key, newRecord(step));
            clock.tickEvery(512, step);
        }
        return checksum(cache);
    }

    private long checksum(Entry[] cache) {
        long checksum = 0;
        for (int bucket = 0; bucket < cache.length; bucket++) {
            for (Entry each = cache[bucket]; each != null; each = each.next)
                checksum = mix(checksum, each.key + each.value[RECORD_FIELDS - 1]);
            clock.tickEvery(1024, bucket);
        }
        return checksum;
    }
}
