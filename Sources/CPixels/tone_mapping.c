#include "dispatch.h"
#include "pixel_loops.h"

/// Arithmetic and table look-ups take turns over short runs, so that the arithmetic is vectorised.
enum { RUN = 256, LAST_STEP = MT_TONE_STEPS - 1 };

typedef struct {
    float red[RUN], green[RUN], blue[RUN];
} colours;

STEP float larger(float first, float second) { return first > second ? first : second; }

STEP float unit(float value) {
    float positive = larger(value, 0);
    return positive < 1 ? positive : 1;
}

STEP float root(float value) { return __builtin_elementwise_sqrt(value); }

/// Places in a table are rounded down, so callers add a half.
STEP int32_t table_place(float place) { return limited((int32_t)place, 0, LAST_STEP); }

STEP void look_up(const float *restrict table, const int32_t *restrict places, int count, float *restrict values) {
    for (int x = 0; x < count; x++) values[x] = table[places[x]];
}

/// What chroma adds to the grey of each pixel, in table places. A sample serves two pixels if it `is_shared`.
STEP void read_tints(mt_rgb_matrix by, const uint16_t *blue, const uint16_t *red, float to_16_bits, bool is_shared,
                     int samples, colours *restrict tints) {
    const float black = 0.5f - by.black * by.luma * LAST_STEP;
    for (int sample = 0; sample < samples; sample++) {
        float cb = (blue[sample] * to_16_bits - 32768) * LAST_STEP;
        float cr = (red[sample] * to_16_bits - 32768) * LAST_STEP;
        int first = is_shared ? 2 * sample : sample, last = is_shared ? first + 1 : first;
        tints->red[first] = tints->red[last] = black + cr * by.red_per_red;
        tints->green[first] = tints->green[last] = black + cb * by.green_per_blue + cr * by.green_per_red;
        tints->blue[first] = tints->blue[last] = black + cb * by.blue_per_blue;
    }
}

STEP void read_light(const mt_tone_map *map, const uint16_t *luma, float to_16_bits, const colours *tints, int count,
                     colours *restrict light) {
    const float weight = to_16_bits * map->to_rgb.luma * LAST_STEP;
    int32_t places[3][RUN];
    for (int x = 0; x < count; x++) {
        float grey = luma[x] * weight;
        places[0][x] = table_place(grey + tints->red[x]);
        places[1][x] = table_place(grey + tints->green[x]);
        places[2][x] = table_place(grey + tints->blue[x]);
    }
    look_up(map->to_light, places[0], count, light->red);
    look_up(map->to_light, places[1], count, light->green);
    look_up(map->to_light, places[2], count, light->blue);
}

STEP void apply_gain(const float *table, int count, colours *restrict light) {
    int32_t places[RUN];
    float gain[RUN];
    for (int x = 0; x < count; x++) {
        float luminance = 0.2627f * light->red[x] + 0.678f * light->green[x] + 0.0593f * light->blue[x];
        places[x] = table_place(root(luminance) * LAST_STEP + 0.5f);
    }
    look_up(table, places, count, gain);
    for (int x = 0; x < count; x++) {
        light->red[x] *= gain[x];
        light->green[x] *= gain[x];
        light->blue[x] *= gain[x];
    }
}

/// All three channels are squeezed by one factor, which keeps the hue.
STEP void fit_to_screen(const mt_tone_map *restrict map, int count, colours *restrict light) {
    const float(*by)[3] = map->to_primaries;
    const float knee = map->knee, room = map->room;
    for (int x = 0; x < count; x++) {
        float red = by[0][0] * light->red[x] + by[0][1] * light->green[x] + by[0][2] * light->blue[x];
        float green = by[1][0] * light->red[x] + by[1][1] * light->green[x] + by[1][2] * light->blue[x];
        float blue = by[2][0] * light->red[x] + by[2][1] * light->green[x] + by[2][2] * light->blue[x];
        float peak = larger(larger(red, green), larger(blue, knee));
        float excess = peak - knee;
        float factor = (knee * (room + excess) + room * excess) / ((room + excess) * peak);
        light->red[x] = unit(red * factor);
        light->green[x] = unit(green * factor);
        light->blue[x] = unit(blue * factor);
    }
}

/// `light` to the power of 1/2.4, as a polynomial in its fourth root, which is within 0.0005 from 0 to 1.
STEP float power_curve(float light) {
    float half = root(light), quarter = root(half);
    return quarter * (0.06335f - 1.53485f * half - 0.405639f * light) + (1.644239f * half + 1.2329f * light);
}

STEP void apply_curve(bool is_srgb, int count, float *restrict values) {
    if (!is_srgb) {
        for (int x = 0; x < count; x++) values[x] = power_curve(values[x]);
        return;
    }
    for (int x = 0; x < count; x++) {
        float curved = 1.055f * power_curve(values[x]) - 0.055f;
        values[x] = values[x] <= 0.0031308f ? 12.92f * values[x] : curved;
    }
}

STEP void make_signal(const mt_tone_map *map, int count, colours *restrict light) {
    if (map->gain) apply_gain(map->gain, count, light);
    fit_to_screen(map, count, light);
    apply_curve(map->has_srgb_curve, count, light->red);
    apply_curve(map->has_srgb_curve, count, light->green);
    apply_curve(map->has_srgb_curve, count, light->blue);
}

STEP uint8_t code(float value) { return (uint8_t)limited((int)(value + 0.5f), 0, 255); }

FOR_EACH_PROCESSOR static void map_run(const mt_tone_map *map, const uint16_t *luma, const uint16_t *blue,
                                       const uint16_t *red, int count, uint8_t *restrict rgba) {
    colours tints, run;
    read_tints(map->to_rgb, blue, red, 1, false, count, &tints);
    read_light(map, luma, 1, &tints, count, &run);
    make_signal(map, count, &run);
    for (int x = 0; x < count; x++) {
        rgba[4 * x] = code(255 * run.red[x]);
        rgba[4 * x + 1] = code(255 * run.green[x]);
        rgba[4 * x + 2] = code(255 * run.blue[x]);
        rgba[4 * x + 3] = 255;
    }
}

void mt_tone_map_row(const mt_tone_map *map, const uint16_t *luma, const uint16_t *blue, const uint16_t *red,
                     ptrdiff_t count, uint8_t *rgba) {
    for (ptrdiff_t start = 0; start < count; start += RUN) {
        int length = count - start < RUN ? (int)(count - start) : RUN;
        map_run(map, luma + start, blue + start, red + start, length, rgba + 4 * start);
    }
}

STEP float weighed(const float by[4], float red, float green, float blue) {
    return by[0] * red + by[1] * green + by[2] * blue + by[3];
}

STEP float mean_of_four(const float *upper, const float *lower, int pair) {
    return ((upper[2 * pair] + lower[2 * pair]) + (upper[2 * pair + 1] + lower[2 * pair + 1])) * 0.25f;
}

/// Maps `pairs` squares of four pixels, starting at chroma sample (`left`, `row`). The four share their chroma on the
/// way in and are averaged on the way out, so chroma is neither blurred nor moved.
FOR_EACH_PROCESSOR static void map_squares(const mt_tone_map *map, const mt_planes *source, mt_ycbcr_matrix matrix,
                                           const mt_planes *target, int left, int row, int pairs) {
    const uint16_t *blue = (const uint16_t *)((const char *)source->blue + row * source->blue_stride) + left;
    const uint16_t *red = (const uint16_t *)((const char *)source->red + row * source->red_stride) + left;
    const float to_16_bits = 64;
    colours tints, runs[2];
    read_tints(map->to_rgb, blue, red, to_16_bits, true, pairs, &tints);
    for (int half = 0; half < 2; half++) {
        int y = limited(2 * row + half, 0, source->height - 1);
        const uint16_t *luma = (const uint16_t *)((const char *)source->luma + y * source->luma_stride) + 2 * left;
        uint8_t *new_luma = (uint8_t *)target->luma + y * target->luma_stride + 2 * left;
        colours *run = &runs[half];
        read_light(map, luma, to_16_bits, &tints, 2 * pairs, run);
        make_signal(map, 2 * pairs, run);
        for (int x = 0; x < 2 * pairs; x++) {
            new_luma[x] = code(weighed(matrix.rows[0], run->red[x], run->green[x], run->blue[x]));
        }
    }
    uint8_t *restrict new_blue = (uint8_t *)target->blue + row * target->blue_stride + left;
    uint8_t *restrict new_red = (uint8_t *)target->red + row * target->red_stride + left;
    for (int pair = 0; pair < pairs; pair++) {
        float r = mean_of_four(runs[0].red, runs[1].red, pair);
        float g = mean_of_four(runs[0].green, runs[1].green, pair);
        float b = mean_of_four(runs[0].blue, runs[1].blue, pair);
        new_blue[pair] = code(weighed(matrix.rows[1], r, g, b));
        new_red[pair] = code(weighed(matrix.rows[2], r, g, b));
    }
}

void mt_tone_map_planes(const mt_tone_map *map, const mt_planes *source, const mt_ycbcr_matrix *matrix,
                        const mt_planes *target) {
    int width = source->width / 2;
    for (int row = 0; row < (source->height + 1) / 2; row++) {
        for (int left = 0; left < width; left += RUN / 2) {
            map_squares(map, source, *matrix, target, left, row, limited(width - left, 0, RUN / 2));
        }
    }
}
