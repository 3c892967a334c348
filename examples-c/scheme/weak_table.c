/* A bucket is a list of (hash . ephemeron). The count includes entries that are not yet pruned. */
#include "weak_table.h"

#include "objects.h"

enum { BUCKETS, COUNT, FIELD_COUNT };
enum { LEAST_BUCKETS = 8 };

const code weak_table_type = RECORD_TYPE("weak-table");

static vector *buckets_of(value table) { return as_vector(field(table, BUCKETS)); }

static value *bucket_for(vector *buckets, uint32_t hash) {
    return &buckets->at[hash & (buckets->header.length - 1)];
}

/* `link` is a pair whose car is an entry. */
static void push_link(vector *buckets, value link) {
    value *bucket = bucket_for(buckets, as_integer(car(car(link))));
    store(as_pair(link), &as_pair(link)->cdr, *bucket);
    store(buckets, bucket, link);
}

static void resize(value table, size_t least) {
    size_t length = LEAST_BUCKETS;
    while (length < least) length *= 2;
    value resized = make_vector(length, NIL);
    const vector *old = buckets_of(table);
    for (size_t i = 0; i < old->header.length; i++) {
        for (value link = old->at[i], next; link != NIL; link = next) {
            next = cdr(link);
            push_link(as_vector(resized), link);
        }
    }
    set_field(table, BUCKETS, resized);
}

value make_weak_table(void) {
    value table = make_record(&weak_table_type, FIELD_COUNT);
    set_field(table, BUCKETS, make_vector(LEAST_BUCKETS, NIL));
    return table;
}

value weak_table_find(value table, uint32_t hash, key_test *matches, const void *wanted) {
    for (value link = *bucket_for(buckets_of(table), hash); link != NIL; link = cdr(link)) {
        if (car(car(link)) != fixnum(hash)) continue;
        value cell = cdr(car(link)), key = weak_cell_key(cell);
        if (key && matches(key, wanted)) return cell;
    }
    return FALSE;
}

void weak_table_add(value table, uint32_t hash, value key, value datum) {
    /* Half of the room is left free, so the adds before the next pruning pay for it. */
    if ((size_t)as_integer(field(table, COUNT)) >= buckets_of(table)->header.length)
        resize(table, 2 * weak_table_prune(table));
    value link = cons(cons(fixnum(hash), new_ephemeron(key, datum)), NIL);
    push_link(buckets_of(table), link);
    set_field(table, COUNT, field(table, COUNT) + fixnum(1));
}

size_t weak_table_prune(value table) {
    vector *buckets = buckets_of(table);
    size_t count = 0;
    for (size_t i = 0; i < buckets->header.length; i++) {
        void *holder = buckets;
        for (value *slot = &buckets->at[i]; *slot != NIL;) {
            pair *link = as_pair(*slot);
            if (weak_cell_key(cdr(link->car))) {
                count++;
                holder = link;
                slot = &link->cdr;
            } else {
                store(holder, slot, link->cdr);
            }
        }
    }
    set_field(table, COUNT, fixnum(count));
    return count;
}
