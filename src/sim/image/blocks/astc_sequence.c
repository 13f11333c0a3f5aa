/* Reads one integer of an ASTC sequence, and widens it to a colour or a weight. */
#include "sim/image/blocks/astc_sequence.h"

/* An integer is a digit in base 1, 3 or 5, above some plain bits. To widen it, the digit is
 * multiplied by a step, and added to a pattern of those bits, of which "a" is the lowest. */
struct widening {
    const char *pattern;
    unsigned step;
};

static const struct astc_range {
    uint8_t base, bits;
    struct widening colour, weight;
} ranges[QN_ASTC_LAST_RANGE + 1] = {
    {.base = 1, .bits = 1},
    {.base = 3, .bits = 0},
    {.base = 1, .bits = 2},
    {.base = 5, .bits = 0},
    {3, 1, {"000000000", 204}, {"0000000", 50}},
    {.base = 1, .bits = 3},
    {5, 1, {"000000000", 113}, {"0000000", 28}},
    {3, 2, {"b000b0bb0", 93}, {"b000b0b", 23}},
    {.base = 1, .bits = 4},
    {5, 2, {"b0000bb00", 54}, {"b0000b0", 13}},
    {3, 3, {"cb000cbcb", 44}, {"cb000cb", 11}},
    {.base = 1, .bits = 5},
    {5, 3, .colour = {"cb0000cbc", 26}},
    {3, 4, .colour = {"dcb000dcb", 22}},
    {.base = 1, .bits = 6},
    {5, 4, .colour = {"dcb0000dc", 13}},
    {3, 5, .colour = {"edcb000ed", 11}},
    {.base = 1, .bits = 7},
    {5, 5, .colour = {"edcb0000e", 6}},
    {3, 6, .colour = {"fedcb000f", 5}},
    {.base = 1, .bits = 8},
};

/* Five trits share 8 bits, and three quints 7. */
unsigned qn_astc_sequence_length(unsigned range, unsigned count)
{
    const unsigned base = ranges[range].base;
    return count * ranges[range].bits + (base == 3   ? QN_DIV_ROUND_UP(8 * count, 5)
                                         : base == 5 ? QN_DIV_ROUND_UP(7 * count, 3)
                                                     : 0);
}

struct qn_astc_sequence qn_astc_sequence(qn_block_bits bits, unsigned range, unsigned count)
{
    const qn_block_bits mask = ((qn_block_bits)1 << qn_astc_sequence_length(range, count)) - 1;
    return (struct qn_astc_sequence){bits & mask, range};
}

/* Two bits, of which the lower counts only if the upper is clear. */
static unsigned lopsided(unsigned pair)
{
    return QN_MIN(pair, 2);
}

static unsigned trit(uint32_t packed, unsigned place)
{
    const bool escaped = qn_bit_field(packed, 2, 3) == 7;
    const unsigned top = qn_bit_field(packed, 7, 1), pair = qn_bit_field(packed, 5, 2);
    if (place >= 3 && escaped)
        return 2;
    if (place >= 3)
        return place == 3 ? (pair == 3 ? top : pair) : (pair == 3 ? 2 : top);

    const uint32_t rest = escaped ? (packed >> 5) << 2 | (packed & 3) : qn_bit_field(packed, 0, 5);
    const unsigned low = rest & 3, middle = rest >> 2 & 3, high = rest >> 4;
    if (low == 3)
        return (unsigned[]){lopsided(middle), high, 2}[place];
    if (middle == 3)
        return place ? 2 : low;
    return (unsigned[]){low, middle, high}[place];
}

static unsigned quint(uint32_t packed, unsigned place)
{
    const bool escaped = qn_bit_field(packed, 1, 2) == 3;
    const unsigned middle = qn_bit_field(packed, 3, 2), top = packed >> 5;
    if (escaped && top == 0)
        return place < 2 || packed & 1 ? 4 : middle;
    if (place == 2)
        return escaped ? 4 : top;

    const unsigned low = escaped ? (~top & 3) << 1 | (packed & 1) : packed & 7;
    if (low == 5)
        return place ? 4 : middle;
    return place ? middle : low;
}

struct integer {
    unsigned digit, bits;
};

/* In a group, each integer's plain bits are followed by a share of the packed digits. */
static struct integer read_integer(const struct qn_astc_sequence *sequence, unsigned index)
{
    const struct astc_range *range = &ranges[sequence->range];
    const unsigned group = range->base == 3 ? 5 : range->base == 5 ? 3 : 1, place = index % group;
    qn_block_bits bits = sequence->bits >> qn_astc_sequence_length(sequence->range, index - place);
    struct integer integer = {0};
    uint32_t packed = 0;

    for (unsigned i = 0, filled = 0; i < group; i++) {
        const uint32_t plain = qn_take_bits(&bits, range->bits);
        const unsigned end =
            qn_astc_sequence_length(sequence->range, i + 1) - (i + 1) * range->bits;
        integer.bits = i == place ? plain : integer.bits;
        packed |= qn_take_bits(&bits, end - filled) << filled;
        filled = end;
    }
    if (range->base > 1)
        integer.digit = range->base == 3 ? trit(packed, place) : quint(packed, place);
    return integer;
}

/* The lowest bit mirrors the value. */
static unsigned widen(struct integer integer, const struct widening *widening, unsigned to_bits)
{
    const uint32_t mirror = integer.bits & 1 ? qn_low_bits(to_bits + 1) : 0;
    uint32_t value = 0;
    for (const char *letter = widening->pattern; *letter; letter++)
        value = value << 1 | (*letter != '0' && integer.bits >> (*letter - 'a') & 1);
    value = (value + integer.digit * widening->step) ^ mirror;
    return (mirror & 1u << (to_bits - 1)) | value >> 2;
}

int qn_astc_colour(const struct qn_astc_sequence *sequence, unsigned index)
{
    const struct astc_range *range = &ranges[sequence->range];
    const struct integer integer = read_integer(sequence, index);
    return (int)(range->base == 1 ? qn_replicate(integer.bits, range->bits, 8)
                                  : widen(integer, &range->colour, 8));
}

int qn_astc_weight(const struct qn_astc_sequence *sequence, unsigned index)
{
    const struct astc_range *range = &ranges[sequence->range];
    const struct integer integer = read_integer(sequence, index);

    if (range->bits == 0)
        return (int)integer.digit * (range->base == 3 ? 32 : 16);
    const int weight = (int)(range->base == 1 ? qn_replicate(integer.bits, range->bits, 6)
                                              : widen(integer, &range->weight, 6));
    return weight + (weight > 32);
}
