record Box(long value) {}
