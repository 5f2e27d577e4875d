#include <string.h>

#include "dispatch.h"
#include "pixel_loops.h"

// Lines (rows or columns) are blurred four at a time, in strips that are copied out of the image and back.

/// One RGBA pixel from each of four lines, on a scale of 0 to 255.
typedef float quad __attribute__((ext_vector_type(16)));
typedef int32_t whole_quad __attribute__((ext_vector_type(16)));
typedef uint8_t byte_quad __attribute__((ext_vector_type(16)));
typedef uint32_t packed_quad __attribute__((ext_vector_type(4)));

/// Sixteen columns are one cache line of each row.
enum { QUADS_OF_COLUMNS = 4 };

static const whole_quad is_alpha = {0, 0, 0, -1, 0, 0, 0, -1, 0, 0, 0, -1, 0, 0, 0, -1};

#define AS_FLOATS(bytes) __builtin_convertvector(__builtin_convertvector((byte_quad)(bytes), whole_quad), quad)
#define AS_BYTES(numbers) ((packed_quad) __builtin_convertvector(numbers, byte_quad))
#define ROUNDED(values) __builtin_convertvector((values) + 0.5f, whole_quad)
#define ALPHAS(values) (values).s33337777bbbbffff

/// Where four lines start. Lanes past the last line repeat it, and so write the same values to the same place.
typedef struct {
    ptrdiff_t at[4];
    bool are_neighbours;
} starts;

STEP packed_quad gather(const uint32_t *pixels, const starts *lines) {
    packed_quad values;
    if (lines->are_neighbours) {
        memcpy(&values, pixels + lines->at[0], sizeof values);
        return values;
    }
    return (packed_quad){pixels[lines->at[0]], pixels[lines->at[1]], pixels[lines->at[2]], pixels[lines->at[3]]};
}

STEP void scatter(packed_quad values, uint32_t *pixels, const starts *lines) {
    if (lines->are_neighbours) {
        memcpy(pixels + lines->at[0], &values, sizeof values);
        return;
    }
    for (int lane = 0; lane < 4; lane++) pixels[lines->at[lane]] = values[lane];
}

STEP void read_quad(const mt_blur_sweep *sweep, const starts *lines, ptrdiff_t offset, quad *target) {
    quad value = AS_FLOATS(gather(sweep->pixels + offset, lines));
    if (sweep->fractions && sweep->is_along_rows) {
        value = is_alpha ? value : value * (ALPHAS(value) * (1.0f / 255));
    } else if (sweep->fractions) {
        value += AS_FLOATS(gather(sweep->fractions + offset, lines)) * (1.0f / 256);
    }
    *target = value;
}

STEP void write_quad(const mt_blur_sweep *sweep, const starts *lines, ptrdiff_t offset, const quad *source) {
    quad value = *source;
    if (sweep->fractions && sweep->is_along_rows) {
        whole_quad fixed = __builtin_elementwise_max(ROUNDED(value * 256), (whole_quad)0);
        scatter(AS_BYTES(fixed >> 8), sweep->pixels + offset, lines);
        scatter(AS_BYTES(fixed), sweep->fractions + offset, lines);
        return;
    }
    whole_quad codes = ROUNDED(value);
    if (sweep->fractions) {
        // A pixel whose alpha rounds to 0 has no colour.
        quad alphas = ALPHAS(value);
        whole_quad straight = ROUNDED(alphas >= 0.5f ? value * (255 / alphas) : (quad)0);
        straight = __builtin_elementwise_min(__builtin_elementwise_max(straight, (whole_quad)0), (whole_quad)255);
        codes = is_alpha ? codes : straight;
    }
    scatter(AS_BYTES(codes), sweep->pixels + offset, lines);
}

/// One pass: a running mean, which takes in one pixel and lets go of another at each step.
STEP void average(const quad *restrict source, ptrdiff_t length, ptrdiff_t radius, quad *restrict target) {
    const ptrdiff_t last = length - 1;
    const ptrdiff_t reach = radius < last ? radius : last;
    const float weight = (float)(1 / (2 * (double)radius + 1));

    // Summing differences from the first pixel keeps a flat line exactly flat.
    quad excess = (source[last] - source[0]) * (float)(radius - reach);
    for (ptrdiff_t position = 0; position <= reach; position++) excess += source[position] - source[0];
    quad mean = source[0] + excess * weight;

    for (ptrdiff_t position = 0; position < length; position++) {
        ptrdiff_t entering = position + reach + 1 < last ? position + reach + 1 : last;
        ptrdiff_t leaving = position > reach ? position - reach : 0;
        target[position] = mean;
        mean += (source[entering] - source[leaving]) * weight;
    }
}

STEP ptrdiff_t line_count(const mt_blur_sweep *sweep) { return sweep->is_along_rows ? sweep->height : sweep->width; }
STEP ptrdiff_t line_length(const mt_blur_sweep *sweep) { return sweep->is_along_rows ? sweep->width : sweep->height; }
STEP int quads_per_strip(const mt_blur_sweep *sweep) { return sweep->is_along_rows ? 1 : QUADS_OF_COLUMNS; }

STEP starts starts_from(ptrdiff_t first, const mt_blur_sweep *sweep) {
    const ptrdiff_t last = line_count(sweep) - 1;
    starts lines = {.are_neighbours = !sweep->is_along_rows && first + 3 <= last};
    for (int lane = 0; lane < 4; lane++) {
        lines.at[lane] = (first + lane < last ? first + lane : last) * (sweep->is_along_rows ? sweep->width : 1);
    }
    return lines;
}

STEP void blur_strip(const mt_blur_sweep *sweep, ptrdiff_t strip, quad *scratch) {
    const ptrdiff_t length = line_length(sweep);
    const ptrdiff_t step = sweep->is_along_rows ? 1 : sweep->width;
    const int count = quads_per_strip(sweep);
    starts places[QUADS_OF_COLUMNS];
    quad *lines[QUADS_OF_COLUMNS];
    quad *spare = scratch + length * count;
    for (int index = 0; index < count; index++) {
        places[index] = starts_from(4 * (strip * count + index), sweep);
        lines[index] = scratch + length * index;
    }
    for (ptrdiff_t at = 0; at < length; at++) {
        for (int index = 0; index < count; index++) read_quad(sweep, &places[index], at * step, &lines[index][at]);
    }
    for (int index = 0; index < count; index++) {
        for (ptrdiff_t pass = 0; pass < sweep->passes; pass++) {
            quad *blurred = spare;
            average(lines[index], length, sweep->radius, blurred);
            spare = lines[index];
            lines[index] = blurred;
        }
    }
    for (ptrdiff_t at = 0; at < length; at++) {
        for (int index = 0; index < count; index++) write_quad(sweep, &places[index], at * step, &lines[index][at]);
    }
}

FOR_EACH_PROCESSOR static void blur_strips(mt_blur_sweep sweep, ptrdiff_t first, ptrdiff_t end, quad *scratch) {
    // Each axis gets a loop of its own.
    if (sweep.is_along_rows) {
        for (ptrdiff_t strip = first; strip < end; strip++) blur_strip(&sweep, strip, scratch);
    } else {
        for (ptrdiff_t strip = first; strip < end; strip++) blur_strip(&sweep, strip, scratch);
    }
}

ptrdiff_t mt_blur_scratch_size(const mt_blur_sweep *sweep) {
    return line_length(sweep) * (quads_per_strip(sweep) + 1) * (ptrdiff_t)sizeof(quad);
}

void mt_blur_part(const mt_blur_sweep *sweep, ptrdiff_t part, ptrdiff_t parts, void *scratch) {
    ptrdiff_t strips = (line_count(sweep) - 1) / (4 * quads_per_strip(sweep)) + 1;
    blur_strips(*sweep, strips * part / parts, strips * (part + 1) / parts, scratch);
}
