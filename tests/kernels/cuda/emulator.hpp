// Just enough of CUDA to run bovw's kernels on the CPU, under AddressSanitizer.
//
// Every CUDA thread has a stack of its own and runs until it reaches a barrier or a warp-wide instruction.
// The schedule is as unkind as CUDA allows: a warp goes all the way to the block's next barrier before the
// next warp starts, and a background copy spoils its target at once but delivers only when it is waited for.
// So a missing barrier or wait gives a wrong answer every time, not once in a while.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include <utility>

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static  // blocks run one after another
#define UNCHECKED __attribute__((no_sanitize("address", "undefined"), noinline))

struct alignas(8) int2 { int x, y; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
struct alignas(16) float4 { float x, y, z, w; };
static struct { unsigned x; } threadIdx, blockIdx, gridDim;

template <typename T> T min(T a, T b) { return a < b ? a : b; }
template <typename T> T max(T a, T b) { return a < b ? b : a; }
template <typename T> void atomicAdd(T* total, T value) { *total += value; }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }

UNCHECKED unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 255) * (b >> shift & 255);
    return sum;
}

namespace emulator {

enum Stop { WARP_WIDE, BARRIER, FINISHED };

struct Thread {
    void* resume[5];
    Stop stop;
    unsigned exchanges;
    int copies;
    struct { void* to; const void* from; } copy[8];
    alignas(16) char stack[1 << 16];
};

static Thread threads[1024];
static void* scheduler[5];
static void (*kernel)();

[[noreturn]] inline void fail(const char* why) {
    fprintf(stderr, "emulator: %s\n", why);
    _Exit(1);
}

// The compiler's own jumps: swapcontext makes a system call at every switch.
UNCHECKED void jump(void** to) { __builtin_longjmp(to, 1); }
UNCHECKED void switch_to(void** from, void** to) { if (!__builtin_setjmp(from)) jump(to); }

UNCHECKED void stop(Stop why) {
    threads[threadIdx.x].stop = why;
    switch_to(threads[threadIdx.x].resume, scheduler);
}

UNCHECKED void thread_main() {
    for (;;) {
        stop(FINISHED);
        kernel();
    }
}

UNCHECKED void create_thread(unsigned index) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = threads[index].stack;
    context.uc_stack.ss_size = sizeof threads[index].stack;
    makecontext(&context, thread_main, 0);
    threadIdx.x = index;
    if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

UNCHECKED Stop run_warp(unsigned first) {
    do {
        for (threadIdx.x = first; threadIdx.x < first + 32; ++threadIdx.x) {
            switch_to(scheduler, threads[threadIdx.x].resume);
            if (threads[threadIdx.x].stop != threads[first].stop) fail("the lanes of a warp diverged");
        }
    } while (threads[first].stop == WARP_WIDE);
    return threads[first].stop;
}

UNCHECKED void run_grid(unsigned blocks, unsigned size) {
    for (unsigned index = 0; index < size; ++index) create_thread(index);
    gridDim.x = blocks;
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        Stop stop;
        do {
            stop = run_warp(0);
            for (unsigned first = 32; first < size; first += 32) {
                if (run_warp(first) != stop) fail("a warp missed a barrier");
            }
        } while (stop == BARRIER);
    }
}

// Show `value` to the warp, and get every lane's. Two boards alternate, since lane 0 runs on ahead.
template <typename T>
UNCHECKED const T* exchange(unsigned mask, const T& value) {
    static T boards[2][32];
    if (mask != 0xffffffffu) fail("only whole warps are emulated");
    T* board = boards[threads[threadIdx.x].exchanges++ % 2];
    board[threadIdx.x % 32] = value;
    stop(WARP_WIDE);
    return board;
}

// D = A B + C for unsigned bytes, with the fragments of the PTX manual's "Matrix Fragments for mma.m8n8k16"
// and "for mma.m16n8k32". With group = lane / 4 and member = lane % 4, a lane holds:
//
//     byte i of a[r]   A[group + 8 (r % 2)][4 member + i + 16 (r / 2)]
//     byte i of b[r]   B[4 member + i + 16 r][group]
//     c[r], d[r]       C[group + 8 (r / 2)][2 member + r % 2]
//
// The small shape has only a[0], b[0], c[0] and c[1].
struct Fragments { unsigned a[4], b[2]; };

UNCHECKED int product(const Fragments* lanes, int r, int depth) {
    const int row = threadIdx.x % 32 / 4 + 8 * (r / 2), column = 2 * (threadIdx.x % 4) + r % 2;
    int sum = 0;
    for (int k = 0; k < depth; ++k) {
        const unsigned a = lanes[row % 8 * 4 + k % 16 / 4].a[row / 8 + k / 16 * 2];
        const unsigned b = lanes[column * 4 + k % 16 / 4].b[k / 16];
        sum += (a >> k % 4 * 8 & 255) * (b >> k % 4 * 8 & 255);
    }
    return sum;
}

// Each argument arrives on standard input as its size, its address modulo 16 and its bytes, and gets an
// allocation of just that size. All go back on standard output.
struct Argument { char* bytes; long long size; };
static Argument arguments[32];

template <typename T> T value_of(char* bytes, T*) { return *(T*)bytes; }
template <typename T> T* value_of(char* bytes, T**) { return (T*)bytes; }

template <typename... Types, size_t... I>
void call(void (*function)(Types...), std::index_sequence<I...>) {
    function(value_of(arguments[I].bytes, (Types*)nullptr)...);
}

template <typename... Types>
void launch(void (*function)(Types...), unsigned blocks, unsigned size) {
    for (size_t i = 0; i < sizeof...(Types); ++i) {
        long long head[2];
        if (fread(head, sizeof head, 1, stdin) != 1) fail("an argument is missing");
        arguments[i] = {(char*)malloc(head[0] + head[1]) + head[1], head[0]};
        if (head[0] && fread(arguments[i].bytes, head[0], 1, stdin) != 1) fail("an argument is cut short");
    }
    static void (*chosen)(Types...);
    chosen = function;
    kernel = [] { call(chosen, std::index_sequence_for<Types...>()); };
    run_grid(blocks, size);
    for (size_t i = 0; i < sizeof...(Types); ++i) fwrite(arguments[i].bytes, 1, arguments[i].size, stdout);
}

}  // namespace emulator

inline void __syncthreads() { emulator::stop(emulator::BARRIER); }

template <typename T> T __shfl_sync(unsigned mask, T value, int lane) {
    return emulator::exchange(mask, value)[lane];
}

template <typename T> T __shfl_xor_sync(unsigned mask, T value, int bits) {
    return __shfl_sync(mask, value, threadIdx.x % 32 ^ bits);
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
    const bool* votes = emulator::exchange(mask, vote);
    unsigned bits = 0;
    for (int lane = 0; lane < 32; ++lane) bits |= (unsigned)votes[lane] << lane;
    return bits;
}

// Shared addresses have 32 bits. Here they count from a static variable, as all "shared memory" is static.
inline size_t __cvta_generic_to_shared(const void* pointer) { return (size_t)pointer - (size_t)&gridDim; }

// `emulator.py` turns each PTX instruction into a call to the function of its name.

inline void cp_async_cg_shared_global(unsigned address, const void* from, int size) {
    emulator::Thread& thread = emulator::threads[threadIdx.x];
    void* to = (void*)((size_t)&gridDim + (int)address);
    if (size != 16 || ((size_t)to | (size_t)from) % 16) emulator::fail("a copy is misaligned");
    memset(to, 0x5a, 16);
    thread.copy[thread.copies++] = {to, from};
}

inline void cp_async_wait_all() {
    emulator::Thread& thread = emulator::threads[threadIdx.x];
    for (int i = 0; i < thread.copies; ++i) *(uint4*)thread.copy[i].to = *(const uint4*)thread.copy[i].from;
    thread.copies = 0;
}

inline void mma_sync_aligned_m8n8k16_row_col_s32_u8_u8_s32(
    int& d0, int& d1, unsigned a, unsigned b, int c0, int c1
) {
    const auto* lanes = emulator::exchange(0xffffffffu, emulator::Fragments{{a}, {b}});
    d0 = c0 + emulator::product(lanes, 0, 16);
    d1 = c1 + emulator::product(lanes, 1, 16);
}

inline void mma_sync_aligned_m16n8k32_row_col_s32_u8_u8_s32(
    int& d0, int& d1, int& d2, int& d3, unsigned a0, unsigned a1, unsigned a2, unsigned a3,
    unsigned b0, unsigned b1, int c0, int c1, int c2, int c3
) {
    const auto* lanes = emulator::exchange(0xffffffffu, emulator::Fragments{{a0, a1, a2, a3}, {b0, b1}});
    d0 = c0 + emulator::product(lanes, 0, 32);
    d1 = c1 + emulator::product(lanes, 1, 32);
    d2 = c2 + emulator::product(lanes, 2, 32);
    d3 = c3 + emulator::product(lanes, 3, 32);
}
