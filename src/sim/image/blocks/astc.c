/* ASTC in two dimensions and low dynamic range. */
#include "sim/image/blocks/astc_sequence.h"

#define BLOCK_BITS 128
#define VOID_EXTENT_MODE 508
#define NO_SECOND_PLANE 4
#define MAX_WEIGHTS 64
#define MAX_PARTITIONS 4

static uint32_t field(qn_block_bits block, unsigned first, unsigned count)
{
    return (uint32_t)(block >> first) & qn_low_bits(count);
}

/* The weights */

struct grid {
    unsigned width, height, planes, range;
};

/* A reserved mode has no weights. */
static struct grid read_grid(uint32_t mode)
{
    const unsigned a = field(mode, 5, 2), b = field(mode, 7, 2), top = field(mode, 9, 2);
    const unsigned upper_range = mode & 3 ? mode & 3 : field(mode, 2, 2);
    const unsigned range = (upper_range << 1 | field(mode, 4, 1)) - 2;
    const unsigned precise = range + 6 * (top & 1), planes = 1 + (top >> 1);

    if (mode & 3) {
        const unsigned sizes[4][2] = {{b + 4, a + 2},
                                      {b + 8, a + 2},
                                      {a + 2, b + 8},
                                      {b < 2 ? a + 2 : b, b < 2 ? b + 6 : a + 2}};
        const unsigned *size = sizes[field(mode, 2, 2)];
        return (struct grid){size[0], size[1], planes, precise};
    }
    if (!upper_range || (b == 3 && a >= 2))
        return (struct grid){0};
    if (b == 2)
        return (struct grid){a + 6, top + 6, 1, range};
    if (b == 3)
        return (struct grid){a ? 10 : 6, a ? 6 : 10, planes, precise};
    return (struct grid){b ? a + 2 : 12, b ? 12 : a + 2, planes, precise};
}

static uint64_t reversed_word(uint64_t bits)
{
    bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(bits);
}

static qn_block_bits reversed(qn_block_bits bits)
{
    return (qn_block_bits)reversed_word((uint64_t)bits) << 64 | reversed_word(bits >> 64);
}

/* In sixteenths of the grid's spacing. */
static int grid_position(unsigned texel, unsigned block_px, unsigned grid_size)
{
    return (int)((1024 + block_px / 2) / (block_px - 1) * texel * (grid_size - 1) + 32) >> 6;
}

static int infill(const int *weights, const struct grid *grid, unsigned plane, int s, int t)
{
    const int across = s & 15, down = t & 15, both = (across * down + 8) >> 4;
    const int shares[4] = {16 - across - down + both, across - both, down - both, both};
    int sum = 8;

    for (unsigned i = 0; i < 4; i++) {
        const unsigned index = ((t >> 4) + i / 2) * grid->width + (s >> 4) + i % 2;
        if (shares[i])
            sum += shares[i] * weights[index * grid->planes + plane];
    }
    return sum >> 4;
}

/* Partitions */

static uint32_t hash_seed(uint32_t p)
{
    p ^= p >> 15;
    p -= p << 17;
    p += p << 7;
    p += p << 4;
    p ^= p >> 5;
    p += p << 16;
    p ^= p >> 7;
    p ^= p >> 3;
    p ^= p << 6;
    return p ^ p >> 17;
}

/* Each partition has a random ramp; the highest at the texel wins. */
static unsigned find_partition(uint32_t seed, unsigned count, unsigned x, unsigned y)
{
    const uint32_t random = hash_seed(seed + (count - 1) * 1024);
    const unsigned shifts[2] = {count == 3 ? 6 : 5, seed & 2 ? 4 : 5};
    unsigned best = 0, best_height = 0;

    for (unsigned i = 0; i < count; i++) {
        const uint32_t across = field(random, 8 * i, 4), down = field(random, 8 * i + 4, 4);
        const uint32_t height =
            ((across * across >> shifts[seed & 1]) * x + (down * down >> shifts[~seed & 1]) * y +
             (random >> (14 - 4 * i))) %
            64;
        if (height > best_height) {
            best = i;
            best_height = height;
        }
    }
    return best;
}

/* Endpoints */

struct colours {
    struct qn_astc_sequence sequence;
    unsigned partitions, modes[4];
    unsigned second_plane; /* the channel that takes the second weights */
};

static unsigned values_of_mode(unsigned mode)
{
    return 2 + 2 * (mode >> 2);
}

/* Fields that do not fit the header lie below the weights, and move `end` down. */
static void read_endpoint_modes(qn_block_bits block, int *end, struct colours *colours)
{
    const unsigned count = colours->partitions;
    uint32_t packed = count == 1 ? field(block, 13, 4) << 2 : field(block, 23, 6);

    if (packed & 3) {
        *end -= (int)(3 * count - 4);
        packed |= field(block, *end, 3 * count - 4) << 6;
    }
    for (unsigned i = 0; i < count; i++) {
        const unsigned family = (packed & 3) - 1 + field(packed, 2 + i, 1);
        colours->modes[i] =
            packed & 3 ? family << 2 | field(packed, 2 + count + 2 * i, 2) : packed >> 2;
    }
}

/* The colours take the finest range that fits between the header and the weights. */
static bool read_colours(qn_block_bits block, const struct grid *grid, unsigned weight_bits,
                         struct colours *colours)
{
    int end = (int)(BLOCK_BITS - weight_bits);
    unsigned count = 0;

    *colours =
        (struct colours){.partitions = 1 + field(block, 11, 2), .second_plane = NO_SECOND_PLANE};
    read_endpoint_modes(block, &end, colours);
    if (grid->planes == 2) {
        end -= 2;
        colours->second_plane = field(block, end, 2);
    }
    for (unsigned i = 0; i < colours->partitions; i++)
        count += values_of_mode(colours->modes[i]);
    if (count > 18 || (grid->planes == 2 && colours->partitions == 4))
        return false;

    const int start = colours->partitions == 1 ? 17 : 29;
    for (unsigned range = QN_ASTC_LAST_RANGE; range >= QN_ASTC_FIRST_COLOUR_RANGE; range--) {
        if ((int)qn_astc_sequence_length(range, count) <= end - start) {
            colours->sequence = qn_astc_sequence(block >> start, range, count);
            return true;
        }
    }
    return false;
}

/* A pair holds a base and a signed offset, whose top bit belongs to the base. */
static void add_offset(int pair[2])
{
    const int offset = qn_sign_extend(pair[1] >> 1, 6);
    pair[0] = pair[0] >> 1 | (pair[1] & 128);
    pair[1] = pair[0] + offset;
}

/* Endpoints in descending order have been exchanged, and had red and green drawn away from blue. */
static void undo_blue_contraction(int pairs[4][2])
{
    if (pairs[0][1] + pairs[1][1] + pairs[2][1] >= pairs[0][0] + pairs[1][0] + pairs[2][0])
        return;
    for (unsigned c = 0; c < 4; c++) {
        const int first = c < 2 ? (pairs[c][1] + pairs[2][1]) >> 1 : pairs[c][1];
        pairs[c][1] = c < 2 ? (pairs[c][0] + pairs[2][0]) >> 1 : pairs[c][0];
        pairs[c][0] = first;
    }
}

static void set_pair(int pair[2], int first, int second)
{
    pair[0] = first;
    pair[1] = second;
}

/* Turns the mode's values, in pairs, into each channel's two endpoints. Fails for HDR modes. */
static bool decode_endpoints(unsigned mode, int v[4][2])
{
    enum {
        GREY,
        GREY_OFFSET,
        GREY_ALPHA = 4,
        GREY_ALPHA_OFFSET,
        SCALED,
        RGB = 8,
        RGB_OFFSET,
        SCALED_ALPHA,
        RGBA = 12,
        RGBA_OFFSET
    };

    if (mode == GREY_ALPHA_OFFSET || mode == RGB_OFFSET || mode == RGBA_OFFSET) {
        for (unsigned i = 0; i < values_of_mode(mode) / 2; i++)
            add_offset(v[i]);
    }
    if (mode == GREY_OFFSET) {
        const int base = v[0][0] >> 2 | (v[0][1] & 192);
        set_pair(v[0], base, base + (v[0][1] & 63));
    }
    if (mode == GREY || mode == GREY_OFFSET || mode == GREY_ALPHA || mode == GREY_ALPHA_OFFSET) {
        set_pair(v[3], v[1][0], v[1][1]);
        set_pair(v[1], v[0][0], v[0][1]);
        set_pair(v[2], v[0][0], v[0][1]);
    } else if (mode == SCALED || mode == SCALED_ALPHA) {
        const int rgb[3] = {v[0][0], v[0][1], v[1][0]}, scale = v[1][1];
        set_pair(v[3], v[2][0], v[2][1]);
        for (unsigned c = 0; c < 3; c++)
            set_pair(v[c], rgb[c] * scale >> 8, rgb[c]);
    } else if (mode == RGB || mode == RGB_OFFSET || mode == RGBA || mode == RGBA_OFFSET) {
        undo_blue_contraction(v);
    } else {
        return false;
    }
    return true;
}

static bool find_endpoints(const struct colours *colours, unsigned partition, int pairs[4][2])
{
    const unsigned mode = colours->modes[partition];
    unsigned first = 0;

    for (unsigned i = 0; i < partition; i++)
        first += values_of_mode(colours->modes[i]);
    /* A mode without alpha finds these 255s in its place. */
    for (unsigned i = 0; i < 8; i++)
        pairs[i / 2][i % 2] =
            i < values_of_mode(mode) ? qn_astc_colour(&colours->sequence, first + i) : 255;
    return decode_endpoints(mode, pairs);
}

/* Texels, in 16 bits */

static bool decode_void_extent(qn_block_bits block, uint32_t rgba[4])
{
    const bool no_extent = (uint64_t)block >> 12 == UINT64_MAX >> 12;
    for (unsigned c = 0; c < 4; c++)
        rgba[c] = field(block, 64 + 16 * c, 16);
    return field(block, 9, 3) == 6 && (no_extent || (field(block, 12, 13) < field(block, 25, 13) &&
                                                     field(block, 38, 13) < field(block, 51, 13)));
}

/* What all texels of an ordinary block are made from. */
struct unpacked {
    struct grid grid;
    struct colours colours;
    uint32_t seed;
    int weights[MAX_WEIGHTS];
    int pairs[MAX_PARTITIONS][4][2];
    bool is_valid[MAX_PARTITIONS];
};

static bool unpack(const struct qn_texel_format *format, qn_block_bits block, struct unpacked *out)
{
    const struct grid grid = out->grid = read_grid(field(block, 0, 11));
    const unsigned count = grid.width * grid.height * grid.planes;
    const unsigned weight_bits = qn_astc_sequence_length(grid.range, count);

    if (count > MAX_WEIGHTS || weight_bits < 24 || weight_bits > 96 ||
        grid.width > format->info->block_width_px || grid.height > format->info->block_height_px ||
        !read_colours(block, &grid, weight_bits, &out->colours))
        return false;

    const struct qn_astc_sequence weights = qn_astc_sequence(reversed(block), grid.range, count);
    out->seed = field(block, 13, 10);
    for (unsigned i = 0; i < count; i++)
        out->weights[i] = qn_astc_weight(&weights, i);
    for (unsigned partition = 0; partition < out->colours.partitions; partition++) {
        out->is_valid[partition] = find_endpoints(&out->colours, partition, out->pairs[partition]);
        for (unsigned i = 0; i < 8; i++) {
            int *end = &out->pairs[partition][i / 2][i % 2];
            const int byte = QN_CLAMP(*end, 0, 255);
            *end = byte << 8 | (format->srgb_count ? 128 : byte);
        }
    }
    return true;
}

static bool decode_texel(const struct qn_texel_format *format, const struct unpacked *block,
                         unsigned texel, uint32_t rgba[4])
{
    const unsigned width = format->info->block_width_px, height = format->info->block_height_px;
    const unsigned x = texel % width, y = texel / width, spacing = width * height < 31 ? 2 : 1;
    const unsigned partitions = block->colours.partitions;
    const unsigned partition =
        partitions > 1 ? find_partition(block->seed, partitions, x * spacing, y * spacing) : 0;
    const int s = grid_position(x, width, block->grid.width);
    const int t = grid_position(y, height, block->grid.height);
    const int first_weight = infill(block->weights, &block->grid, 0, s, t);

    for (unsigned c = 0; c < 4; c++) {
        const int *pair = block->pairs[partition][c];
        rgba[c] = qn_mix_64ths(pair[0], pair[1],
                               c == block->colours.second_plane
                                   ? infill(block->weights, &block->grid, 1, s, t)
                                   : first_weight);
    }
    return block->is_valid[partition];
}

void qn_decode_astc(const struct qn_texel_format *format, const uint8_t *block, unsigned first,
                    unsigned count, uint32_t codes[][4])
{
    static const uint32_t magenta[4] = {UINT16_MAX, 0, UINT16_MAX, UINT16_MAX};
    const qn_block_bits bits = qn_read_block(block);
    const bool is_void = field(bits, 0, 9) == VOID_EXTENT_MODE;
    struct unpacked unpacked;
    const bool is_ordinary = !is_void && unpack(format, bits, &unpacked);

    for (unsigned i = 0; i < count; i++) {
        const bool valid =
            is_void ? decode_void_extent(bits, codes[i])
                    : is_ordinary && decode_texel(format, &unpacked, first + i, codes[i]);
        for (unsigned c = 0; c < 4; c++)
            codes[i][c] = (valid ? codes[i][c] : magenta[c]) >> (16 - format->bits[c]);
    }
}
