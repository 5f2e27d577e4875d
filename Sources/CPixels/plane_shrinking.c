// Filters down the columns first, where neighbours in memory share their weights. The result is then turned on its
// side, so that the filter along the rows works the same way. FFmpeg's scaler gathers each sample's neighbours instead.
#include <string.h>

#include "dispatch.h"
#include "pixel_loops.h"

enum { LANES = MT_SHRINK_BLOCK, HALF = LANES / 2 };
/// Samples are counted from the middle of their range, which leaves one more bit for fractions.
enum { MIDDLE = 128 };
/// The bits after the point: of samples as they enter the second filter, and as they leave it.
enum { MIDWAY_BITS = 7, FINAL_BITS = MIDWAY_BITS + MT_SHRINK_WEIGHT_BITS - 16 };

typedef uint8_t bytes __attribute__((vector_size(LANES)));
typedef int16_t words __attribute__((vector_size(LANES * 2), aligned(2)));
typedef int32_t products __attribute__((vector_size(LANES * 4)));

// These are macros because a function may not pass a vector that is wider than the oldest processor's.
#define WIDENED(value) __builtin_convertvector(value, products)
#define UPPER_HALF_OF_PRODUCT(a, b) __builtin_convertvector(WIDENED(a) * WIDENED(b) >> 16, words)
#define EVERY_LANE(value) ((words){0} + (int16_t)(value))

/// Makes the rows of a square its columns.
STEP void transpose(words square[LANES]) {
    words mixed[LANES];
    for (int row = 0; row < HALF; row++) {
        words upper = square[row];
        words lower = square[row + HALF];
        mixed[row] = __builtin_shufflevector(upper, lower, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23);
        mixed[row + HALF] =
            __builtin_shufflevector(upper, lower, 8, 9, 10, 11, 12, 13, 14, 15, 24, 25, 26, 27, 28, 29, 30, 31);
    }
    // Three rounds of interleaving turn each quarter, and never cross the middle of a vector, which is slow.
#pragma unroll
    for (int round = 0; round < 3; round++) {
#pragma unroll
        for (int pair = 0; pair < HALF; pair++) {
            int first = pair / 4 * HALF + pair % 4;
            words a = mixed[first];
            words b = mixed[first + 4];
            square[2 * pair] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 8, 24, 9, 25, 10, 26, 11, 27);
            square[2 * pair + 1] =
                __builtin_shufflevector(a, b, 4, 20, 5, 21, 6, 22, 7, 23, 12, 28, 13, 29, 14, 30, 15, 31);
        }
        memcpy(mixed, square, sizeof mixed);
    }
}

/// The last block of a line overlaps the one before, so that none reaches past the end.
STEP ptrdiff_t block_start(ptrdiff_t wanted, ptrdiff_t length) {
    return wanted + LANES <= length ? wanted : length - LANES;
}

/// Makes the `LANES` new lines from `first`, turned on their side. `lines` begins with old line `origin`.
STEP void filter_square(const words *lines, ptrdiff_t origin, mt_shrink_filter filter, int taps, ptrdiff_t first,
                        words square[LANES]) {
    for (int line = 0; line < LANES; line++) {
        const words *samples = lines + (filter.starts[first + line] - origin);
        const int16_t *weights = filter.weights + (first + line) * taps;
        // Each product is rounded down, by half a unit on average.
        words sum = EVERY_LANE(taps / 2);
#pragma unroll
        for (int tap = 0; tap < taps; tap++) sum += UPPER_HALF_OF_PRODUCT(samples[tap], EVERY_LANE(weights[tap]));
        square[line] = sum;
    }
    transpose(square);
}

/// Makes the `LANES` new rows from `top`, still as wide as the source, as one vector for each column.
STEP void filter_down(mt_plane source, mt_shrink_filter filter, int taps, ptrdiff_t top, words *columns) {
    const ptrdiff_t origin = filter.starts[top];
    const ptrdiff_t count = filter.starts[top + LANES - 1] + taps - origin;
    for (ptrdiff_t wanted = 0; wanted < source.width; wanted += LANES) {
        ptrdiff_t left = block_start(wanted, source.width);
        // No new row starts more than `taps` old ones after the one before.
        words rows[LANES * MT_SHRINK_MOST_TAPS];
#pragma unroll 4
        for (ptrdiff_t row = 0; row < count; row++) {
            bytes line;
            memcpy(&line, source.samples + (origin + row) * source.stride + left, sizeof line);
            rows[row] = (__builtin_convertvector(line, words) - MIDDLE) * 256;
        }
        words square[LANES];
        filter_square(rows, origin, filter, taps, top, square);
        for (int column = 0; column < LANES; column++) columns[left + column] = square[column] * 2;
    }
}

/// Makes the target's `LANES` rows from `top`.
STEP void filter_across(const words *columns, mt_shrink_filter filter, int taps, ptrdiff_t top, mt_plane target) {
    const words offset = EVERY_LANE((MIDDLE << FINAL_BITS) + (1 << (FINAL_BITS - 1)));
    for (ptrdiff_t wanted = 0; wanted < target.width; wanted += LANES) {
        ptrdiff_t left = block_start(wanted, target.width);
        words square[LANES];
        filter_square(columns, 0, filter, taps, left, square);
        for (int row = 0; row < LANES; row++) {
            words raised = __builtin_elementwise_max((square[row] + offset) >> FINAL_BITS, EVERY_LANE(0));
            bytes line = __builtin_convertvector(__builtin_elementwise_min(raised, EVERY_LANE(UINT8_MAX)), bytes);
            memcpy(target.samples + (top + row) * target.stride + left, &line, sizeof line);
        }
    }
}

STEP void shrink(mt_plane source, mt_shrink_filter down, mt_shrink_filter across, int taps, mt_plane target,
                 words *columns) {
    for (ptrdiff_t wanted = 0; wanted < target.height; wanted += LANES) {
        ptrdiff_t top = block_start(wanted, target.height);
        filter_down(source, down, taps, top, columns);
        filter_across(columns, across, taps, top, target);
    }
}

/// Has a copy of the loops for each number of taps, since loops of a known length are twice as quick.
FOR_EACH_PROCESSOR
static void shrink_unrolled(mt_plane source, mt_shrink_filter down, mt_shrink_filter across, int taps, mt_plane target,
                            words *columns) {
    if (taps == MT_SHRINK_FEW_TAPS) {
        shrink(source, down, across, MT_SHRINK_FEW_TAPS, target, columns);
    } else if (taps == MT_SHRINK_MORE_TAPS) {
        shrink(source, down, across, MT_SHRINK_MORE_TAPS, target, columns);
    } else {
        shrink(source, down, across, MT_SHRINK_MOST_TAPS, target, columns);
    }
}

void mt_shrink_plane(mt_plane source, mt_shrink_filter down, mt_shrink_filter across, int taps, mt_plane target,
                     int16_t *scratch) {
    shrink_unrolled(source, down, across, taps, target, (words *)scratch);
}
