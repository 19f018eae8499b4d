// Counting and summing, all in integers, so the order in which threads add makes no difference.
// `portable.py` has the array twin of each kernel and documents it.

// A lane looks at one point's labels. Then the whole warp carries each point that moved, a lane a dimension,
// so that neighbouring lanes add to neighbouring sums. Few points move after the first iterations.
// `totals` gains the number of points that moved and the sum of the distances.
extern "C" __global__ void relabel(
    const unsigned char* points, long long count, long long dimensions, int* labels, const int* nearest,
    const long long* distances, long long* sums, long long* counts, long long* totals
) {
    const int lane = threadIdx.x % 32;
    long long moved = 0, inertia = 0;
    for (long long first = thread_index() - lane; first < count; first += (long long)gridDim.x * THREADS) {
        int source = 0, target = 0;
        if (first + lane < count) {
            source = labels[first + lane];
            target = nearest[first + lane];
            inertia += distances[first + lane];
        }
        if (source != target) {
            ++moved;
            labels[first + lane] = target;
            add_atomically(counts + target, 1);
            if (source >= 0) add_atomically(counts + source, -1);
        }
        for (unsigned movers = __ballot_sync(WHOLE_WARP, source != target); movers; movers &= movers - 1) {
            const int mover = __ffs(movers) - 1;
            const int from = __shfl_sync(WHOLE_WARP, source, mover);
            const int to = __shfl_sync(WHOLE_WARP, target, mover);
            const unsigned char* point = points + (first + mover) * dimensions;
            for (long long start = lane; start < dimensions; start += 128) {
                int values[4];  // all loaded before the first is used, so that their latencies overlap
#pragma unroll
                for (int i = 0; i < 4; ++i) {
                    values[i] = start + 32 * i < dimensions ? point[start + 32 * i] : 0;
                }
#pragma unroll
                for (int i = 0; i < 4; ++i) {  // a zero is never added, so nothing past the row is touched
                    add_atomically(sums + to * dimensions + start + 32 * i, values[i]);
                    if (from >= 0) add_atomically(sums + from * dimensions + start + 32 * i, -values[i]);
                }
            }
        }
    }
    moved = lane_sum(moved);
    inertia = lane_sum(inertia);
    if (lane == 0) {
        add_atomically(totals, moved);
        add_atomically(totals + 1, inertia);
    }
}

// A warp rounds one cluster's mean. `totals` gains the fields of `portable.Rounding`, in their order.
extern "C" __global__ void round_means(
    const long long* sums, const long long* counts, const unsigned char* old, long long clusters,
    long long dimensions, long long cost_scale, unsigned char* centres, long long* totals
) {
    const long long cluster = thread_index() / 32;
    if (cluster >= clusters) return;
    const int lane = threadIdx.x % 32;
    const long long count = counts[cluster];
    long long gain = 0, cost = 0, shift = 0;
    for (long long at = cluster * dimensions + lane; at < (cluster + 1) * dimensions; at += 32) {
        const long long sum = sums[at], before = old[at];
        const long long after = count ? (2 * sum + count) / (2 * count) : before;
        const double excess = (double)(count * after - sum);
        centres[at] = (unsigned char)after;
        gain += (before - after) * (count * (before + after) - 2 * sum);
        cost += (long long)(excess * excess / (double)max(count, 1LL) * (double)cost_scale);
        shift += (before - after) * (before - after);
    }
    gain = lane_sum(gain);
    cost = lane_sum(cost);
    shift = lane_sum(shift);
    if (lane == 0) {
        add_atomically(totals, gain);
        add_atomically(totals + 1, cost);
        add_atomically(totals + 2, shift);
        add_atomically(totals + 3, count == 0);
    }
}

__device__ __forceinline__ long long locate_cell(float position, long long cells, float size) {
    return (long long)fminf(fmaxf((position + 0.5f) * (float)cells / size, 0.0f), (float)(cells - 1));
}

// A thread counts one descriptor.
extern "C" __global__ void count_words(
    const int* labels, const float* xy, const long long* starts, const float* sizes, long long images,
    long long words, long long rows, long long columns, int* counts
) {
    const long long at = thread_index();
    if (at >= starts[images]) return;
    const int image = find_image(starts, (int)images, at);
    const long long column = locate_cell(xy[2 * at], columns, sizes[2 * image]);
    const long long row = locate_cell(xy[2 * at + 1], rows, sizes[2 * image + 1]);
    atomicAdd(counts + ((image * rows + row) * columns + column) * words + labels[at], 1);
}
