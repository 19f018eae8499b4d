// Dense SIFT for a batch of images of any sizes, at one bin size. `portable_sift.py` is the array twin.
//
// Each pixel's gradient votes for two of 8 orientations, and a cell is those votes under a triangular filter.
// The filter is separable, which makes two launches:
//
//     pixels -> votes, filtered down into "strips" -> filtered across, weighted and normalised
//
// A strip is 8 floats for every pixel of a row. Cells lie only on multiples of `pitch`, the greatest common
// divisor of the step and the bin size, so only those rows get one.
//
// `layout` has a row for each Field and a column for each image. Threads are numbered through the whole batch
// and look their image up, so small images waste none.

enum Field {
    FIRST_PIXEL,
    HEIGHT,
    WIDTH,
    COLUMNS,           // descriptors in a row
    FIRST_STRIP_PIXEL,
    FIRST_DESCRIPTOR,  // among those of this bin size
    FIRST_OUTPUT,      // among those of all bin sizes
};

constexpr float EPSILON = 1.1920929e-7f;

// Add the votes of pixel (x, y), times `weight`.
__device__ __forceinline__ void vote(
    const unsigned char* image, int height, int width, int x, int y, float weight, float (&votes)[8]
) {
    // Central differences, and one-sided ones at the border.
    const int left = max(x - 1, 0), right = min(x + 1, width - 1);
    const int above = max(y - 1, 0), below = min(y + 1, height - 1);
    const unsigned char* row = image + (long long)y * width;
    const float dx = (row[right] - row[left]) * (right - left == 2 ? 0.5f : 1.0f);
    const int up = (above - y) * width, down = (below - y) * width;
    const float dy = (row[x + down] - row[x + up]) * (below - above == 2 ? 0.5f : 1.0f);

    // VLFeat's cubic stand-in for atan2, in eighths of a turn.
    const float rise = fabsf(dy) + EPSILON;
    const float ratio = (fabsf(dx) - rise) / (fabsf(dx) + rise);
    float angle = (ratio * ratio * 0.1821f - 0.9675f) * ratio * 1.27323954f + 1.0f;
    if (dx < 0) angle = 4.0f - angle;
    if (dy < 0) angle = 8.0f - angle;

    const float magnitude = sqrtf(dx * dx + dy * dy) * weight;
#pragma unroll
    for (int o = 0; o < 8; ++o) {  // the share is 1 - the gap measured round the circle
        votes[o] += magnitude * fmaxf(fabsf(fabsf(angle - o) - 4.0f) - 3.0f, 0.0f);
    }
}

// A thread makes one pixel of one strip. Gradients are cheaper to compute again than to store and read back.
extern "C" __global__ void filter_down(
    const unsigned char* pixels, const long long* layout, long long images, long long strip_pixels,
    long long pitch, long long bin_size, const float* triangle, float* strips
) {
    const long long at = thread_index();
    if (at >= strip_pixels) return;
    const long long* fields = layout + find_image(layout + FIRST_STRIP_PIXEL * images, (int)images, at);
    const int height = (int)fields[HEIGHT * images], width = (int)fields[WIDTH * images];
    const long long place = at - fields[FIRST_STRIP_PIXEL * images];
    const int x = (int)(place % width), top = (int)(place / width * pitch - (bin_size - 1));

    const unsigned char* image = pixels + fields[FIRST_PIXEL * images];
    float votes[8] = {};
    for (int tap = 0; tap < 2 * (int)bin_size - 1; ++tap) {
        vote(image, height, width, x, min(max(top + tap, 0), height - 1), triangle[tap], votes);
    }
    ((float4*)strips)[2 * at] = {votes[0], votes[1], votes[2], votes[3]};
    ((float4*)strips)[2 * at + 1] = {votes[4], votes[5], votes[6], votes[7]};
}

// Scale the warp's 128 values to `length`, and cap each at `limit`.
__device__ __forceinline__ void normalise(float (&values)[4], float length, float limit) {
    float squares = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) squares += values[i] * values[i];
    const float scale = length / (sqrtf(lane_sum(squares)) + EPSILON);
#pragma unroll
    for (int i = 0; i < 4; ++i) values[i] = fminf(values[i] * scale, limit);
}

// A warp makes one descriptor, and a lane four orientations of one of its 16 cells.
extern "C" __global__ void describe(
    const float* strips, const long long* layout, long long images, long long count, long long step,
    long long pitch, long long bin_size, long long root, const float* triangle, const float* window,
    unsigned char* descriptors, float* xy
) {
    const long long at = thread_index() / 32;
    if (at >= count) return;
    const int lane = threadIdx.x % 32;
    const long long* fields = layout + find_image(layout + FIRST_DESCRIPTOR * images, (int)images, at);
    const int width = (int)fields[WIDTH * images], columns = (int)fields[COLUMNS * images];
    const long long place = at - fields[FIRST_DESCRIPTOR * images];
    const int left = (int)(place % columns * step), top = (int)(place / columns * step), size = (int)bin_size;

    const int x = left + lane / 2 % 4 * size, y = top + lane / 8 * size;
    const long long start = fields[FIRST_STRIP_PIXEL * images] + (long long)(y / (int)pitch) * width;
    const float4* strip = (const float4*)strips + 2 * start;
    float values[4] = {};
    for (int tap = 0; tap < 2 * size - 1; ++tap) {
        const float4 votes = strip[2 * min(max(x + tap - (size - 1), 0), width - 1) + lane % 2];
        const float weight = triangle[tap] * window[4 * lane];
        values[0] += votes.x * weight;
        values[1] += votes.y * weight;
        values[2] += votes.z * weight;
        values[3] += votes.w * weight;
    }

    normalise(values, 1.0f, 0.2f);
#pragma unroll
    for (int i = 0; i < 4; ++i) values[i] = root ? sqrtf(values[i]) : values[i];
    normalise(values, 512.0f, 255.0f);

    unsigned bytes = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) bytes |= (unsigned)values[i] << 8 * i;
    const long long row = fields[FIRST_OUTPUT * images] + place;
    ((unsigned*)descriptors)[32 * row + lane] = bytes;
    if (lane < 2) xy[2 * row + lane] = (lane ? top : left) + 1.5f * size;
}
