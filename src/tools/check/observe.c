/* Writes what an experiment saw as lines of text, which are what is compared. */
#include <stdarg.h>

#include "tools/check/rig.h"

void qn_observe(struct qn_rig *rig, const char *what, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(rig->observations, "%s: ", what);
    vfprintf(rig->observations, format, arguments);
    fputc('\n', rig->observations);
    va_end(arguments);
}

static void write_word(FILE *out, enum qn_notation notation, uint32_t word)
{
    const double value = qn_bits_float(word);
    if (notation == QN_AS_INTEGER)
        fprintf(out, " %u", word);
    else if (notation == QN_AS_BITS)
        fprintf(out, " %#x", word);
    else if (notation == QN_AS_FLOAT)
        fprintf(out, " %.9g", value);
    else
        fprintf(out, " %.2f", value > -0.005 && value <= 0 ? 0 : value);
}

static void write_line(struct qn_rig *rig, const char *what, enum qn_notation notation,
                       const uint32_t *words, unsigned count, size_t stride)
{
    fprintf(rig->observations, "%s:", what);
    for (unsigned i = 0; i < count; i++)
        write_word(rig->observations, notation, words[i * stride]);
    fputc('\n', rig->observations);
}

void qn_observe_words(struct qn_rig *rig, const char *what, enum qn_notation notation,
                      const uint32_t *words, unsigned count)
{
    write_line(rig, what, notation, words, count, 1);
}

void qn_observe_each(struct qn_rig *rig, const char *what, enum qn_notation notation,
                     const union qn_rig_value *values, unsigned count, unsigned word)
{
    write_line(rig, what, notation, (const uint32_t *)values + word, count,
               QN_ARRAY_SIZE(values->u));
}

static char symbol(const union qn_rig_value *samples, unsigned count)
{
    static const char symbols[] = ".123456789abcdef?";
    uint32_t mask = 0;
    for (unsigned i = 0; i < count; i++)
        mask |= (uint32_t)(samples[i].u[0] != 0) << i;
    return symbols[QN_MIN(count > 1 ? mask : samples->u[0], sizeof(symbols) - 2)];
}

void qn_observe_picture(struct qn_rig *rig, const char *what, unsigned columns, unsigned rows)
{
    for (unsigned y = 0; y < rows; y++) {
        fprintf(rig->observations, rows > 1 ? "%s, row %u: " : "%s: ", what, y);
        for (unsigned x = 0; x < columns; x++)
            fputc(symbol(qn_rig_pixel(rig, x, y), rig->canvas.samples), rig->observations);
        fputc('\n', rig->observations);
    }
}
