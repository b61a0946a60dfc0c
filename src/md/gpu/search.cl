/* Makes a pair list. A cluster gets a row for each atom that is within reach of one of its own. */

struct box {
    float4 centre, half_width;
};

/* Around the atoms of a run of slots; one that nothing is near if the run has none. */
FUNCTION struct box box_around(GLOBAL const float4 *positions, GLOBAL const int2 *tags, int count)
{
    float4 low = positions[0], high = low;
#pragma unroll 8
    for (int k = 1; k < count; k++) {
        float4 p = positions[k];
        if (tags[k].x >= 0) {
            low = FLOAT4(fmin(low.x, p.x), fmin(low.y, p.y), fmin(low.z, p.z), 0.0f);
            high = FLOAT4(fmax(high.x, p.x), fmax(high.y, p.y), fmax(high.z, p.z), 0.0f);
        }
    }
    struct box box;
    box.centre = FLOAT4((high.x + low.x) / 2, (high.y + low.y) / 2, (high.z + low.z) / 2, 0.0f);
    box.half_width = FLOAT4((high.x - low.x) / 2, (high.y - low.y) / 2, (high.z - low.z) / 2, 0.0f);
    return box;
}

/* The square of the gap between a box and the image of another. */
FUNCTION float gap2(struct box own, struct box other, struct device_link link)
{
    float x = fabs(own.centre.x - other.centre.x - link.shift[0]);
    float y = fabs(own.centre.y - other.centre.y - link.shift[1]);
    float z = fabs(own.centre.z - other.centre.z - link.shift[2]);
    x = fmax(x - own.half_width.x - other.half_width.x, 0.0f);
    y = fmax(y - own.half_width.y - other.half_width.y, 0.0f);
    z = fmax(z - own.half_width.z - other.half_width.z, 0.0f);
    return x * x + y * y + z * z;
}

/* A thread for each tile. */
KERNEL bound(PARAMETERS)
{
    GLOBAL struct box *boxes = ARRAY(struct box, slots, boxes);
    int tile = WARP * WARP_LANES + LANE, slot = tile * TILE_ATOMS;
    if (!IS_SPARE_WARP && slot < layout.slot_count - TILE_ATOMS)
        boxes[tile] = box_around((GLOBAL const float4 *)slots + slot,
                                 ARRAY(const int2, slots, tags) + slot, TILE_ATOMS);
}

struct searcher {
    float4 positions[CLUSTER_ATOMS];
    /* An atom's excluded partners are at [first, end), and their numbers in [lowest, highest]. */
    struct {
        int first, end, lowest, highest;
    } partners[CLUSTER_ATOMS];
    unsigned votes;
    int next_chunk;
};

FUNCTION void load_partners(const struct device_layout layout, GLOBAL const int *system, int atom,
                            LOCAL struct searcher *searcher)
{
    GLOBAL const int *starts = ARRAY(const int, system, exclusion_first);
    GLOBAL const int *partners = ARRAY(const int, system, exclusions);
    int first = atom < 0 ? 0 : starts[atom], end = atom < 0 ? 0 : starts[atom + 1];
    searcher->partners[LANE].first = first;
    searcher->partners[LANE].end = end;
    searcher->partners[LANE].lowest = first < end ? partners[first] : 0;
    searcher->partners[LANE].highest = first < end ? partners[end - 1] : -1;
}

/* A bit for each atom of the cluster that is within reach. */
FUNCTION unsigned near_atoms(LOCAL const struct searcher *searcher, float4 other,
                             struct device_link link, float reach2)
{
    unsigned near = 0;
#pragma unroll
    for (int k = 0; k < CLUSTER_ATOMS; k++) {
        float4 own = searcher->positions[k];
        float x = own.x - (other.x + link.shift[0]), y = own.y - (other.y + link.shift[1]);
        float z = own.z - (other.z + link.shift[2]);
        near |= x * x + y * y + z * z < reach2 ? 1U << k : 0;
    }
    return near;
}

/* A bit for each atom of the cluster that excludes this one. */
FUNCTION unsigned excluding_atoms(LOCAL const struct searcher *searcher, GLOBAL const int *partners,
                                  int atom)
{
    unsigned candidates = 0, found = 0;
#pragma unroll
    for (int k = 0; k < CLUSTER_ATOMS; k++)
        if (atom >= searcher->partners[k].lowest && atom <= searcher->partners[k].highest)
            candidates |= 1U << k;
    for (; candidates; candidates &= candidates - 1) {
        int k = COUNT_BITS(~candidates & (candidates - 1));
        int at = searcher->partners[k].first;
        for (int left = searcher->partners[k].end - at; left > 1; left -= left / 2)
            at += partners[at + left / 2] <= atom ? left / 2 : 0;
        found |= partners[at] == atom ? 1U << k : 0;
    }
    return found;
}

/* The end of a cluster's list, which is the same in all lanes. */
struct appender {
    GLOBAL struct device_chunk *list;
    int capacity;
    int cluster, first_link, sum_slot;
    int chunk, row_count; /* of the last chunk */
    int total;
};

/* A list that is full goes on counting, so that the host learns what it needs. */
FUNCTION void close_chunk(const struct appender *to)
{
    if (LANE == 0 && to->total > 0 && to->chunk < to->capacity) {
        GLOBAL struct device_chunk *chunk = to->list + to->chunk;
        chunk->cluster = to->cluster;
        chunk->row_count = min(to->row_count, CHUNK_ROWS);
        chunk->first_link = to->first_link;
        chunk->sum_slot = to->sum_slot;
    }
}

/* Each lane may offer a row. They go in the order of the lanes, so a list's chunks are always the
 * same, wherever they lie. */
FUNCTION void append(struct appender *to, LOCAL struct searcher *searcher, GLOBAL int *tally,
                     bool wanted, unsigned row)
{
    unsigned lanes = vote(&searcher->votes, wanted);
    int place = to->row_count + COUNT_BITS(lanes & ((1U << LANE) - 1)), chunk = to->chunk;
    to->row_count += COUNT_BITS(lanes);
    bool spills = to->row_count > CHUNK_ROWS;
    if (spills && LANE == 0)
        searcher->next_chunk = ADD_INT(tally + TALLY_CHUNKS, 1);
    SYNCHRONISE();
    if (spills) {
        close_chunk(to);
        to->chunk = searcher->next_chunk;
        to->row_count -= CHUNK_ROWS;
    }
    SYNCHRONISE();
    to->total += COUNT_BITS(lanes);
    chunk = place < CHUNK_ROWS ? chunk : to->chunk;
    if (wanted && chunk < to->capacity)
        to->list[chunk].rows[place % CHUNK_ROWS] = row;
}

/* A warp for each cluster. It finds the near tiles of each link by their boxes, and then tries each
 * atom of those. */
KERNEL search(PARAMETERS)
{
    SHARED struct searcher searchers[BLOCK_WARPS];
    LOCAL struct searcher *searcher = searchers + WARP_IN_BLOCK;
    GLOBAL const float4 *positions = (GLOBAL const float4 *)slots;
    GLOBAL const int2 *tags = ARRAY(const int2, slots, tags);
    int first = WARP * CLUSTER_ATOMS;
    if (IS_SPARE_WARP || tags[first].x < 0)
        return;
    GLOBAL const struct device_patch *patch =
        ARRAY(const struct device_patch, plan, patches) +
        ARRAY(const int, plan, tile_patches)[first / TILE_ATOMS];
    struct box box = box_around(positions + first, tags + first, CLUSTER_ATOMS);
    int2 own_tag = tags[first + LANE % CLUSTER_ATOMS];
    if (LANE < CLUSTER_ATOMS) {
        searcher->positions[LANE] = positions[first + LANE];
        load_partners(layout, system, own_tag.x, searcher);
    }
    unsigned fixed = vote(&searcher->votes, own_tag.y & layout.omitted);
    SYNCHRONISE();

    struct appender to = {layout.locality == LOCAL_WORK ? local_list : remote_list,
                          layout.chunk_capacity,
                          WARP,
                          patch->first_link[layout.locality],
                          patch->first_slot + patch->atom_count,
                          0,
                          CHUNK_ROWS,
                          0};
    for (int number = 0; number < patch->link_count[layout.locality]; number++) {
        struct device_link link =
            ARRAY(const struct device_link, plan, links)[to.first_link + number];
        int start = link.is_self ? first : link.first_slot, end = link.first_slot + link.atom_count;
        int before = to.total;
        for (int base = start / TILE_ATOMS; base * TILE_ATOMS < end; base += WARP_LANES) {
            GLOBAL const struct box *boxes = ARRAY(const struct box, slots, boxes) + base;
            bool is_near =
                (base + LANE) * TILE_ATOMS < end && gap2(box, boxes[LANE], link) < layout.reach2;
            for (unsigned tiles = vote(&searcher->votes, is_near); tiles; tiles &= tiles - 1) {
                int slot = (base + COUNT_BITS(~tiles & (tiles - 1))) * TILE_ATOMS + LANE;
                int2 tag = tags[slot];
                unsigned near = near_atoms(searcher, positions[slot], link, layout.reach2);
                unsigned row = (unsigned)(slot - link.first_slot) << ROW_SLOT_SHIFT |
                               number << ROW_LINK_SHIFT;
                if (link.is_self && slot < first + CLUSTER_ATOMS)
                    row |= ROW_IN_CLUSTER;
                if (tag.y & layout.omitted) {
                    row |= ROW_OMITS_FIXED;
                    near &= ~fixed;
                }
                bool wanted = near && slot >= start && slot < end;
                if (wanted)
                    row |= excluding_atoms(searcher, ARRAY(const int, system, exclusions), tag.x);
                append(&to, searcher, tally, wanted, row);
            }
        }
        if (LANE == 0 && to.total > before)
            ADD_INT(tally + TALLY_LINKS + to.first_link + number, to.total - before);
    }
    close_chunk(&to);
    if (LANE == 0)
        ADD_INT(tally + TALLY_PASSES, (to.total + WARP_LANES - 1) / WARP_LANES);
}
