#include "dispatch.h"
#include "pixel_loops.h"

/// The steps take turns over short runs, which stay in the cache, so that each is vectorised.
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

/// What chroma adds to the grey of each pixel. A sample serves two pixels if it `is_shared`.
STEP void read_tints(mt_rgb_matrix by, const uint16_t *blue, const uint16_t *red, float to_16_bits, bool is_shared,
                     int samples, colours *restrict tints) {
    const float black = -by.black * by.luma;
    for (int sample = 0; sample < samples; sample++) {
        float cb = blue[sample] * to_16_bits - 32768;
        float cr = red[sample] * to_16_bits - 32768;
        int first = is_shared ? 2 * sample : sample;
        int last = is_shared ? first + 1 : first;
        tints->red[first] = tints->red[last] = black + cr * by.red_per_red;
        tints->green[first] = tints->green[last] = black + cb * by.green_per_blue + cr * by.green_per_red;
        tints->blue[first] = tints->blue[last] = black + cb * by.blue_per_blue;
    }
}

/// The inverse of BT.2100's HLG camera curve. Its exponential is a cubic to the fourth power, within 0.1%.
STEP float hlg_scene_light(float signal) {
    float cubic = ((0.316331f * signal - 0.021048f) * signal + 0.477646f) * signal + 0.220947f;
    float square = cubic * cubic;
    float bright = square * square + 0.28466892f / 12;
    return signal <= 0.5f ? signal * signal * (1.0f / 3) : bright;
}

/// HLG's system gamma on a 1,000-nit screen, in diffuse whites: luminance to the power of 0.2, times 1000/203.
/// The polynomial moves no output by a tenth of a code.
STEP float hlg_gain(float luminance) {
    float quarter = root(root(luminance));
    return (((-0.94114f * quarter + 2.9577f) * quarter - 3.97297f) * quarter + 6.73797f) * quarter + 0.14387f;
}

/// Phones record HLG, so it gets formulas, which vectorise where look-ups do not.
STEP void read_hlg_light(const uint16_t *luma, float weight, const colours *tints, int count, colours *restrict light) {
    for (int x = 0; x < count; x++) {
        float grey = luma[x] * weight;
        light->red[x] = hlg_scene_light(unit(grey + tints->red[x]));
        light->green[x] = hlg_scene_light(unit(grey + tints->green[x]));
        light->blue[x] = hlg_scene_light(unit(grey + tints->blue[x]));
    }
    for (int x = 0; x < count; x++) {
        float gain = hlg_gain(0.2627f * light->red[x] + 0.678f * light->green[x] + 0.0593f * light->blue[x]);
        light->red[x] *= gain;
        light->green[x] *= gain;
        light->blue[x] *= gain;
    }
}

STEP void look_up_light(const float *restrict table, const uint16_t *luma, float weight, const float *tints, int count,
                        float *restrict light) {
    int32_t places[RUN];
    for (int x = 0; x < count; x++) places[x] = (int32_t)(unit(luma[x] * weight + tints[x]) * LAST_STEP + 0.5f);
    for (int x = 0; x < count; x++) light[x] = table[places[x]];
}

STEP void read_light(const mt_tone_map *map, const uint16_t *luma, float to_16_bits, const colours *tints, int count,
                     colours *restrict light) {
    const float weight = to_16_bits * map->to_rgb.luma;
    if (!map->to_light) {
        read_hlg_light(luma, weight, tints, count, light);
        return;
    }
    look_up_light(map->to_light, luma, weight, tints->red, count, light->red);
    look_up_light(map->to_light, luma, weight, tints->green, count, light->green);
    look_up_light(map->to_light, luma, weight, tints->blue, count, light->blue);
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
