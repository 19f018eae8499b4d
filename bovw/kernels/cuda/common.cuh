// What every kernel file may use. `program.py` puts this text, and THREADS, in front of each file.
//
// No header is included, since a pip-only install may have none. Every grid is one-dimensional with THREADS
// threads a block, and every number passed to a kernel is a `long long`.

constexpr unsigned WHOLE_WARP = 0xffffffffu;

__device__ __forceinline__ long long thread_index() { return (long long)blockIdx.x * THREADS + threadIdx.x; }

// The sum over each run of LANES neighbouring lanes, given to all of them.
template <int LANES = 32, typename Number>
__device__ __forceinline__ Number lane_sum(Number value) {
#pragma unroll
    for (int gap = LANES / 2; gap > 0; gap /= 2) value += __shfl_xor_sync(WHOLE_WARP, value, gap);
    return value;
}

// CUDA has only the unsigned 64-bit atomic, which is the same operation in two's complement.
__device__ __forceinline__ void add_atomically(long long* total, long long value) {
    if (value) atomicAdd((unsigned long long*)total, (unsigned long long)value);
}

// The image that owns `item`, where image i owns the items from starts[i] up to the next image's start.
__device__ __forceinline__ int find_image(const long long* starts, int images, long long item) {
    int low = 0, high = images;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (starts[middle] <= item) low = middle;
        else high = middle;
    }
    return low;
}
