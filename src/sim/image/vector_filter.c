/* Reads the taps of squares as words, and takes one channel at a time through decoding, borders and
 * comparison to the blend. It mirrors texel.c and sample.c.
 *
 * The code is written once, for any format. It is also compiled for each common family of formats,
 * with what that family has in common as constants. */
#include "sim/image/vector_filter.h"

/* A family's channels all have `bits`, and lie in order. With 0, the binding says everything. */
struct format_family {
    unsigned texel_B, bits;
    enum qn_hw_number number;
    bool srgb, compares;
};

struct field {
    unsigned first_bit, bits;
    enum qn_hw_number number;
    bool srgb, shares_exponent;
};

QN_VECTOR_INLINE struct field find_field(const struct qn_sampling *sampling,
                                         struct format_family family, unsigned c)
{
    const struct qn_texel_format *format = &sampling->texels->format;
    if (family.bits)
        return (struct field){c * family.bits, family.bits, family.number, family.srgb && c < 3,
                              false};
    return (struct field){format->first_bit[c], format->bits[c], format->number,
                          c < format->srgb_count, format->channels == QN_HW_CHANNELS_9_9_9_E5};
}

/* ---- Memory ---- */

/* The pages of a scattered image lie anywhere, so each lane finds its own. */
static __attribute__((noinline, unused)) void read_scattered(const struct qn_sim_image_view *view,
                                                             qn_vi index, qn_vi words[4])
{
    const struct qn_region *memory = &view->memory;
    const unsigned size_B = view->format.info->element_B;
    struct qn_mapping last = {0};
    for (unsigned lane = 0; lane < QN_VECTOR_LANES; lane++) {
        const uint64_t address = memory->address + (uint64_t)index[lane] * size_B;
        int32_t texel[4] = {0};
        memcpy(texel, qn_translate_near(memory->space, &last, address, size_B, QN_ACCESS_READ),
               size_B);
        FOR_EACH(4, i) words[i][lane] = texel[i];
    }
}

/* Gives each tap's texel as words, with any bits after its end. */
QN_VECTOR_INLINE void read_words(const struct qn_sampling *sampling, struct format_family family,
                                 const qn_vi *indices, unsigned count, qn_vi words[][4])
{
    const uint8_t *image = sampling->texels->memory.host;
    const unsigned texel_B =
        family.bits ? family.texel_B : sampling->texels->format.info->element_B;
    const struct qn_indices *at = (const struct qn_indices *)indices;

    if (!family.bits && QN_UNLIKELY(!image)) {
        FOR_EACH(count, i) read_scattered(sampling->texels, indices[i], words[i]);
    } else if (texel_B == 4) {
        FOR_EACH(count, i) words[i][0] = qn_gather_words_at(image, &at[i]);
    } else if (texel_B == 8) {
        FOR_EACH(count, i) qn_gather_pairs(words[i], image, &at[i]);
    } else if (texel_B == 16) {
        FOR_EACH(count, i) qn_gather_fours(words[i], image, &at[i]);
    } else {
        const int shift = (int)texel_B / 2;
        struct qn_indices words_at[MAX_TAPS];
        FOR_EACH(count, i) qn_spill_indices(&words_at[i], indices[i] >> (2 - shift));
        FOR_EACH(count, i)
        {
            const qn_vi word = qn_gather_words_at(image, &words_at[i]);
            words[i][0] = word >> (qn_shift_left(indices[i], 3 + shift) & 31);
        }
    }
}

/* ---- Channels ---- */

QN_VECTOR_INLINE qn_vf half_to_float(qn_vi half)
{
    const qn_vi magnitude = half & (QN_HALF_SIGN - 1);
    const qn_vi moved = magnitude << (QN_FLOAT_MANTISSA_BITS - QN_HALF_MANTISSA_BITS);
    const qn_vi normal = moved + ((QN_FLOAT_BIAS - QN_SMALL_BIAS) << QN_FLOAT_MANTISSA_BITS);
    const qn_vf denormal =
        qn_to_float(magnitude) * qn_power_of_two(1 - QN_SMALL_BIAS - QN_HALF_MANTISSA_BITS);
    const qn_vi bits = qn_select(
        magnitude < 1 << QN_HALF_MANTISSA_BITS, (qn_vi)denormal,
        qn_select(magnitude >= (int32_t)QN_HALF_INFINITY, moved | QN_FLOAT_INFINITY, normal));
    return (qn_vf)(bits | qn_shift_left(half & QN_HALF_SIGN, 16));
}

/* Only a fetch, which has one tap, shows the bits of a NaN. */
QN_VECTOR_INLINE qn_vf read_half(qn_vi half, __attribute__((unused)) unsigned count)
{
#if QN_BEYOND_SSE2
    const qn_vf value = qn_widen_halves(half);
    if (count > 1 || QN_LIKELY(!qn_negative_lanes(value != value)))
        return value;
#endif
    return half_to_float(half);
}

QN_VECTOR_INLINE void read_srgb(const qn_vi *bytes, unsigned count, qn_vf *values)
{
#if QN_VECTOR_B == 64
    for (unsigned i = 0; i < count; i += 2) {
        const qn_vi both =
            qn_look_up_halves(qn_srgb_to_linear_code, bytes[i] | bytes[(i + 1) % count] << 16);
        values[i] = qn_to_float(both & UINT16_MAX);
        if (count > 1)
            values[i + 1] = qn_to_float(both >> 16);
    }
#else
    FOR_EACH(count, i) values[i] = (qn_vf)qn_gather_words(qn_srgb_to_linear, bytes[i]);
#endif
}

QN_VECTOR_INLINE qn_vf shared_exponent(qn_vi word)
{
    const qn_vi exponent = qn_shift_right_logical(word, 32 - QN_SMALL_EXPONENT_BITS) +
                           (QN_FLOAT_BIAS - QN_SMALL_BIAS - QN_SHARED_MANTISSA_BITS);
    return (qn_vf)(exponent << QN_FLOAT_MANTISSA_BITS);
}

/* One channel of each tap. The format is looked at once for all of them. */
QN_VECTOR_INLINE void read_channel(struct field field, qn_vi words[][4], unsigned count,
                                   qn_vf *values)
{
    const unsigned bits = field.bits, word = field.first_bit / 32;
    const qn_vu first_bit = qn_splat_uint(field.first_bit % 32);
    qn_vi moved[MAX_TAPS], codes[MAX_TAPS];

    if (bits == 32) {
        FOR_EACH(count, i) values[i] = (qn_vf)words[i][word];
        return;
    }
    FOR_EACH(count, i) moved[i] = (qn_vi)((qn_vu)words[i][word] >> first_bit);
    FOR_EACH(count, i) codes[i] = low_field(moved[i], bits);
    if (field.srgb) {
        read_srgb(codes, count, values);
    } else if (field.number == QN_HW_NUMBER_UNORM) {
        FOR_EACH(count, i) values[i] = qn_to_float(codes[i]);
    } else if (field.shares_exponent) {
        FOR_EACH(count, i) values[i] = qn_to_float(codes[i]) * shared_exponent(words[i][0]);
    } else if (field.number == QN_HW_NUMBER_FLOAT && bits == 16) {
        FOR_EACH(count, i) values[i] = read_half(moved[i], count);
    } else if (field.number == QN_HW_NUMBER_FLOAT) {
        FOR_EACH(count, i) values[i] = read_half(codes[i] << qn_splat(15 - (int)bits), count);
    } else if (field.number == QN_HW_NUMBER_SNORM) {
        const qn_vi least = qn_splat(-(int32_t)qn_low_bits(bits - 1));
        FOR_EACH(count, i)
        values[i] = qn_to_float(qn_max_int(qn_sign_extend_field(codes[i], 0, bits), least));
    } else {
        const unsigned signed_bits = field.number == QN_HW_NUMBER_SINT ? bits : 32;
        FOR_EACH(count, i) values[i] = (qn_vf)qn_sign_extend_field(codes[i], 0, signed_bits);
    }
}

/* Replaces depths by the outcomes of their comparisons. */
QN_VECTOR_INLINE void compare_depths(const struct qn_sampling *sampling, qn_vf reference,
                                     unsigned count, qn_vf *depths)
{
    const struct qn_texel_format *format = &sampling->view.format;

    if (format->number == QN_HW_NUMBER_UNORM)
        reference = qn_clamp_all(reference, 0, 1);
    if (format->scale[0] != 1)
        FOR_EACH(count, i) depths[i] = normalise(format, 0, depths[i]);

#define OUTCOMES(function, mask)                                                                   \
    case QN_HW_SHADOW_COMPARE_##function:                                                          \
        FOR_EACH(count, i) depths[i] = (qn_vf)((mask) & (int32_t)qn_float_bits(1));                \
        break;
    switch (sampling->sampler.compare) {
        OUTCOMES(LESS_EQUAL, reference <= depths[i])
        OUTCOMES(GREATER_EQUAL, reference >= depths[i])
        OUTCOMES(LESS, reference < depths[i])
        OUTCOMES(GREATER, reference > depths[i])
        OUTCOMES(EQUAL, reference == depths[i])
        OUTCOMES(NOT_EQUAL, reference != depths[i])
        OUTCOMES(ALWAYS, qn_splat(-1))
        OUTCOMES(NEVER, qn_splat(0))
    }
#undef OUTCOMES
}

/* ---- Squares ---- */

/* Beyond a cube's corner lies the mean of the square's three other texels. */
QN_VECTOR_INLINE void fill_corners(const struct square *square, qn_vf values[MAX_TAPS])
{
    qn_vf sum = {0};
    FOR_EACH(MAX_TAPS, i)
    sum = qn_select_float(square->absent[i], values[i ^ 3] + values[i ^ 2] + values[i ^ 1], sum);
    FOR_EACH(MAX_TAPS, i) values[i] = qn_select_float(square->absent[i], sum / 3, values[i]);
}

/* One channel of the first `count` taps, as it enters the filter. */
QN_VECTOR_INLINE void read_taps(const struct qn_sampling *sampling, struct format_family family,
                                const struct square *square, unsigned channel, qn_vi words[][4],
                                unsigned count, qn_vf *values)
{
    const bool any_absent = !family.bits && square->any_absent;

    read_channel(find_field(sampling, family, channel), words, count, values);
    if (any_absent && !sampling->seamless) {
        const qn_vf border = (qn_vf)qn_splat_uint(sampling->border.u[channel]);
        FOR_EACH(count, i) values[i] = qn_select_float(square->absent[i], border, values[i]);
    }
    if (family.bits ? family.compares : sampling->mode.compare)
        compare_depths(sampling, square->reference, count, values);
    if (count == MAX_TAPS && any_absent && sampling->seamless)
        fill_corners(square, values);
}

/* The blend of two codes of up to 16 bits is exact, so it takes fewer steps. */
QN_VECTOR_INLINE qn_vf blend_row(struct format_family family, const qn_vf values[2],
                                 struct share share)
{
    if (family.bits && (family.number == QN_HW_NUMBER_UNORM || family.compares))
        return qn_add_exact_product(values[1] - values[0], share.second, values[0]);
    return blend(values[0], values[1], share);
}

QN_VECTOR_INLINE void filter_channel(const struct qn_sampling *sampling,
                                     struct format_family family, const struct square squares[PAIR],
                                     unsigned c, qn_vi words[PAIR][MAX_TAPS][4], unsigned count,
                                     struct share shares[PAIR][2], struct texels out[PAIR])
{
    FOR_PAIR(v)
    {
        qn_vf values[MAX_TAPS];
        read_taps(sampling, family, &squares[v], c, words[v], count, values);
        if (count > 1)
            values[0] = blend_row(family, values, shares[v][0]);
        if (count > 2)
            values[0] = blend(values[0], blend_row(family, &values[2], shares[v][0]), shares[v][1]);
        out[v].channel[c] = values[0];
    }
}

QN_VECTOR_INLINE void filter_taps(const struct qn_sampling *sampling, struct format_family family,
                                  const struct square *restrict squares, unsigned count,
                                  struct texels *restrict out)
{
    const unsigned channels = filtered_channels(sampling);
    qn_vi words[PAIR][MAX_TAPS][4];
    struct share shares[PAIR][2];

    FOR_PAIR(v) have_decoded(sampling, squares[v].index, count);
    FOR_PAIR(v) read_words(sampling, family, squares[v].index, count, words[v]);
    if (count == MAX_TAPS && family.bits == 8 && family.texel_B > 1 && !family.srgb) {
        FOR_PAIR(v)
        {
            const struct texels sum =
                weigh_square(squares[v].weight, (const qn_vi[]){words[v][0][0], words[v][1][0],
                                                                words[v][2][0], words[v][3][0]});
            FOR_EACH(family.texel_B, c) out[v].channel[c] = sum.channel[c];
        }
        return;
    }
    FOR_PAIR(v) FOR_EACH(count / 2, axis) shares[v][axis] = share_of(squares[v].weight[axis]);
    if (!family.bits) {
        QN_FOR_EACH_LANE(c, channels)
        filter_channel(sampling, family, squares, c, words, count, shares, out);
        return;
    }
    FOR_EACH(4, c)
    {
        if (c * family.bits < 8 * family.texel_B && channels >> c & 1)
            filter_channel(sampling, family, squares, c, words, count, shares, out);
    }
}

void QN_VECTORISED(qn_gather_squares)(const struct qn_sampling *sampling,
                                      const struct square *squares, struct texels *out)
{
    const struct format_family any = {0};
    qn_vi words[PAIR][MAX_TAPS][4];

    FOR_PAIR(v) have_decoded(sampling, squares[v].index, MAX_TAPS);
    FOR_PAIR(v) read_words(sampling, any, squares[v].index, MAX_TAPS, words[v]);
    FOR_PAIR(v)
    {
        read_taps(sampling, any, &squares[v], __builtin_ctz(filtered_channels(sampling)), words[v],
                  MAX_TAPS, out[v].channel);
    }
}

/* ---- Families ---- */

#define FAMILIES(X)                                                                                \
    X(r8, 1, 8, QN_HW_NUMBER_UNORM, false, false)                                                  \
    X(rg8, 2, 8, QN_HW_NUMBER_UNORM, false, false)                                                 \
    X(rgba8, 4, 8, QN_HW_NUMBER_UNORM, false, false)                                               \
    X(srgb8, 4, 8, QN_HW_NUMBER_UNORM, true, false)                                                \
    X(r16, 2, 16, QN_HW_NUMBER_UNORM, false, false)                                                \
    X(rg16, 4, 16, QN_HW_NUMBER_UNORM, false, false)                                               \
    X(rgba16, 8, 16, QN_HW_NUMBER_UNORM, false, false)                                             \
    X(r16f, 2, 16, QN_HW_NUMBER_FLOAT, false, false)                                               \
    X(rg16f, 4, 16, QN_HW_NUMBER_FLOAT, false, false)                                              \
    X(rgba16f, 8, 16, QN_HW_NUMBER_FLOAT, false, false)                                            \
    X(r32f, 4, 32, QN_HW_NUMBER_FLOAT, false, false)                                               \
    X(rg32f, 8, 32, QN_HW_NUMBER_FLOAT, false, false)                                              \
    X(rgba32f, 16, 32, QN_HW_NUMBER_FLOAT, false, false)                                           \
    X(depth16, 2, 16, QN_HW_NUMBER_UNORM, false, true)                                             \
    X(depth32, 4, 32, QN_HW_NUMBER_FLOAT, false, true)

#define DEFINE_FILTER(name, count, ...)                                                            \
    static void name##_##count(const struct qn_sampling *sampling, const struct square *squares,   \
                               struct texels *out)                                                 \
    {                                                                                              \
        filter_taps(sampling, (struct format_family){__VA_ARGS__}, squares, count, out);           \
    }
#define DEFINE_FILTERS(name, ...)                                                                  \
    DEFINE_FILTER(name, 1, __VA_ARGS__)                                                            \
    DEFINE_FILTER(name, 2, __VA_ARGS__) DEFINE_FILTER(name, 4, __VA_ARGS__)
FAMILIES(DEFINE_FILTERS)
DEFINE_FILTERS(any, 0)

qn_square_filter *const QN_VECTORISED(qn_any_square_filters)[] = {any_1, any_2, any_4};

/* Channels of 32 bits are read alike whatever they hold. A decoded image pads its codes with zeros,
 * so they may have fewer bits than their fields. */
static bool is_member(const struct qn_sampling *sampling, const struct format_family *family)
{
    const struct qn_texel_format *format = &sampling->texels->format;
    if (!sampling->texels->memory.host || format->info->element_B != family->texel_B ||
        (format->number != family->number && family->bits != 32) ||
        sampling->mode.compare != family->compares)
        return false;
    QN_FOR_EACH_LANE(c, filtered_channels(sampling))
    {
        const bool is_padded = sampling->decoded && format->bits[c] > 8 && family->bits == 16 &&
                               family->number == QN_HW_NUMBER_UNORM;
        if ((format->bits[c] != family->bits && !is_padded) ||
            format->first_bit[c] != c * family->bits ||
            (c < format->srgb_count) != (family->srgb && c < 3))
            return false;
    }
    return true;
}

void QN_VECTORISED(qn_choose_square_filters)(struct qn_sampling *sampling)
{
#define ENTRY(name, ...) {{__VA_ARGS__}, {name##_1, name##_2, name##_4}},
    static const struct {
        struct format_family family;
        qn_square_filter *filters[QN_FILTER_SIZES];
    } entries[] = {FAMILIES(ENTRY)};
    qn_square_filter *const *filters = QN_VECTORISED(qn_any_square_filters);

    for (size_t i = 0; i < QN_ARRAY_SIZE(entries); i++) {
        if (is_member(sampling, &entries[i].family))
            filters = entries[i].filters;
    }
    memcpy((void *)sampling->filters, (const void *)filters, sizeof(sampling->filters));
}
