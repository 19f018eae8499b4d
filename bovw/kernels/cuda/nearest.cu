// The nearest of any number of byte centres in 128 dimensions, on tensor cores, with no distance matrix.
//
//     |x - c|^2 = |x|^2 - score,    score = 2 x.c - |c|^2
//
// so the nearest centre has the highest score. A warp keeps 64 points in registers while the centres stream
// past through shared memory, a tile of 64 at a time. Tensor cores give the products x.c as exact integers.
//
// A score lies within +-128 * 255^2, which takes 24 bits. That leaves room to carry the centre's index along:
//
//     key = score * 128 + rank,    rank = 63 - the centre's place in its tile
//
// All of a key but x.c is known in advance (the centre's "bias"), so the running argmin costs one
// multiply-add and one maximum a score, and of equal scores the first centre's is the highest key. After each
// tile the best key gets the bit SETTLED, which outranks any equal score to come. A best key without that
// bit is from the tile just done.
//
// The instruction spreads its operands over the warp. Lane 4 * row + part holds a quarter of point `row`, a
// quarter of centre `row`, and the products of point `row` with centres 2 * part and 2 * part + 1. A dot
// product ignores the order of the dimensions, so a lane takes the quarter that is quickest to load.

constexpr int ROWS = 8;                   // points that a lane has a quarter of, 8 apart
constexpr int GROUP = 8;                  // centres that one instruction takes
constexpr int TILE = 64;                  // centres in shared memory at once
constexpr int SETTLED = TILE;
constexpr int SCORE_SHIFT = 7;
constexpr int GROUP_VECTORS = 2 * 32 + 2; // 16-byte vectors: two for each lane, then the 8 biases
constexpr int TILE_VECTORS = TILE / GROUP * GROUP_VECTORS;

struct Quarter {
    unsigned quads[8];  // four dimensions each
};

__device__ __forceinline__ Quarter join(const uint4 a, const uint4 b) {
    return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
}

// This lane's share of a row. Rows past the end repeat the last, so that no lane has to sit out.
__device__ __forceinline__ Quarter load_quarter(const unsigned char* rows, long long row, long long count) {
    const uint4* vectors = (const uint4*)rows + min(row, count - 1) * 8 + threadIdx.x % 4;
    return join(vectors[0], vectors[4]);
}

__device__ __forceinline__ int squared_norm(const Quarter& quarter) {
    unsigned sum = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) sum = __dp4a(quarter.quads[i], quarter.quads[i], sum);
    return lane_sum<4>((int)sum);
}

#if __CUDA_ARCH__ >= 800

// Add the products of 16 points with 8 centres, over quads i and i + 1, to `top` and `bottom`.
__device__ __forceinline__ void multiply(
    int (&top)[2], int (&bottom)[2], const Quarter& upper, const Quarter& lower, const Quarter& centre, int i
) {
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
                 "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+r"(top[0]), "+r"(top[1]), "+r"(bottom[0]), "+r"(bottom[1])
        : "r"(upper.quads[i]), "r"(lower.quads[i]), "r"(upper.quads[i + 1]), "r"(lower.quads[i + 1]),
          "r"(centre.quads[i]), "r"(centre.quads[i + 1]));
}

__device__ __forceinline__ void start_copy(uint4* shared, const uint4* global) {
    const unsigned address = (unsigned)__cvta_generic_to_shared(shared);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"(address), "l"(global) : "memory");
}

__device__ __forceinline__ void finish_copies() { asm volatile("cp.async.wait_all;" : : : "memory"); }

#else  // Turing has a quarter-size instruction and no background copies.

__device__ __forceinline__ void multiply_8(int (&sums)[2], unsigned point, unsigned centre) {
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(sums[0]), "+r"(sums[1])
        : "r"(point), "r"(centre));
}

__device__ __forceinline__ void multiply(
    int (&top)[2], int (&bottom)[2], const Quarter& upper, const Quarter& lower, const Quarter& centre, int i
) {
    multiply_8(top, upper.quads[i], centre.quads[i]);
    multiply_8(bottom, lower.quads[i], centre.quads[i]);
    multiply_8(top, upper.quads[i + 1], centre.quads[i + 1]);
    multiply_8(bottom, lower.quads[i + 1], centre.quads[i + 1]);
}

__device__ __forceinline__ void start_copy(uint4* shared, const uint4* global) { *shared = *global; }

__device__ __forceinline__ void finish_copies() {}

#endif

// A warp lays out a group of centres lane by lane, so that `nearest` reads it with no bank conflict. Copies
// of the last centre fill the last group. They never win, since they never come first.
extern "C" __global__ void pack_centres(const unsigned char* centres, long long count, int* packed) {
    const long long group = thread_index() / 32, index = thread_index() / 4;
    if (group * GROUP >= count) return;
    const int lane = threadIdx.x % 32;
    const Quarter centre = load_quarter(centres, index, count);
    const int bias = -(squared_norm(centre) << SCORE_SHIFT) + (TILE - 1 - (int)(index % TILE));

    uint4* vectors = (uint4*)packed + group * GROUP_VECTORS;
    vectors[lane] = {centre.quads[0], centre.quads[1], centre.quads[2], centre.quads[3]};
    vectors[32 + lane] = {centre.quads[4], centre.quads[5], centre.quads[6], centre.quads[7]};
    if (lane % 4 == 0) ((int*)(vectors + 64))[lane / 4] = bias;
}

// Start to copy the tile at `packed`, of which only `groups` groups may be left.
__device__ __forceinline__ void start_tile(uint4* tile, const uint4* packed, int groups) {
    const int vectors = min(groups, TILE / GROUP) * GROUP_VECTORS;
#pragma unroll
    for (int round = 0; round < TILE_VECTORS; round += THREADS) {
        const int i = round + threadIdx.x;
        if (i < vectors) start_copy(tile + i, packed + i);
    }
}

// Raise each point's best key by this lane's two centres of one group.
__device__ __forceinline__ void try_group(
    const Quarter (&points)[ROWS], const uint4* group, int (&best)[ROWS]
) {
    const int lane = threadIdx.x % 32;
    const Quarter centre = join(group[lane], group[32 + lane]);
    const int2 bias = ((const int2*)(group + 64))[lane % 4];
    int products[ROWS][2] = {};
#pragma unroll
    for (int i = 0; i < 8; i += 2) {
#pragma unroll
        for (int r = 0; r < ROWS; r += 2) {
            multiply(products[r], products[r + 1], points[r], points[r + 1], centre, i);
        }
    }
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        const int first = products[r][0] * (2 << SCORE_SHIFT) + bias.x;
        const int second = products[r][1] * (2 << SCORE_SHIFT) + bias.y;
        best[r] = max(best[r], max(first, second));
    }
}

// Two blocks share a multiprocessor, so that one multiplies while the other loads.
extern "C" __global__ void __launch_bounds__(THREADS, 2) nearest(
    const unsigned char* rows, long long count, const int* packed, long long groups,
    int* labels, long long* distances
) {
    __shared__ uint4 tiles[2][TILE_VECTORS];
    __shared__ int best_tile[ROWS][THREADS];  // seldom written, and there are no registers to spare
    const uint4* next = (const uint4*)packed;
    start_tile(tiles[0], next, (int)groups);

    const long long first_row = thread_index() / 32 * (8 * ROWS) + threadIdx.x % 32 / 4;
    Quarter points[ROWS];
    int best[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        points[r] = load_quarter(rows, first_row + 8 * r, count);
        best[r] = -0x7fffffff;
    }

    for (int tile = 0, left = (int)groups; left > 0; ++tile, left -= TILE / GROUP) {
        finish_copies();
        __syncthreads();  // this tile has arrived, and every warp has left the one before
        next += TILE_VECTORS;
        start_tile(tiles[(tile + 1) % 2], next, left - TILE / GROUP);
        // Unrolled, this loop spills registers. The other warps cover the wait for shared memory.
#pragma unroll 1
        for (int g = 0; g < min(left, TILE / GROUP); ++g) {
            try_group(points, tiles[tile % 2] + g * GROUP_VECTORS, best);
        }
#pragma unroll
        for (int r = 0; r < ROWS; ++r) {
            if (!(best[r] & SETTLED)) best_tile[r][threadIdx.x] = tile;
            best[r] |= SETTLED;
        }
    }

    // The four lanes that share a point have each seen a quarter of the centres.
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        int score = best[r] >> SCORE_SHIFT;
        int label = best_tile[r][threadIdx.x] * TILE + (TILE - 1 - (best[r] & (TILE - 1)));
#pragma unroll
        for (int gap = 1; gap < 4; gap *= 2) {
            const int other_score = __shfl_xor_sync(WHOLE_WARP, score, gap);
            const int other_label = __shfl_xor_sync(WHOLE_WARP, label, gap);
            if (other_score > score || (other_score == score && other_label < label)) label = other_label;
            score = max(score, other_score);
        }
        const int distance = squared_norm(points[r]) - score;
        const long long row = first_row + 8 * r;
        if (threadIdx.x % 4 == r % 4 && row < count) {
            labels[row] = label;
            distances[row] = distance;
        }
    }
}
