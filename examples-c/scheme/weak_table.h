/* A hash table of ephemerons: an entry goes when its key is collected. Keys are never 0. */
#ifndef SCHEME_WEAK_TABLE_H
#define SCHEME_WEAK_TABLE_H

#include "record.h"

extern const code weak_table_type;

INLINE uint32_t hash_word(uintptr_t word) { return word * 0x9E3779B97F4A7C15u >> 32; }

value make_weak_table(void);

typedef bool key_test(value key, const void *wanted);
/* The ephemeron with this hash whose key passes the test, or FALSE. */
value weak_table_find(value table, uint32_t hash, key_test *matches, const void *wanted);

/* `key` must not be in the table. */
void weak_table_add(value table, uint32_t hash, value key, value datum);

/* Unlinks the entries whose keys were collected, and counts the rest. */
size_t weak_table_prune(value table);

#endif
