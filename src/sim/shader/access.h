/* The sizes of a load or a store. */
#pragma once

#include "isa/isa.h"

#define WORD_B 4u
#define ROW_B 16u /* the most that a lane moves */

static inline unsigned qn_element_size_B(enum qn_mem_format format)
{
    return format == QN_MEM_I8                                                        ? 1
           : format == QN_MEM_I16 || format == QN_MEM_I16X2 || format == QN_MEM_I16X4 ? 2
                                                                                      : 4;
}

static inline unsigned qn_access_size_B(enum qn_mem_format format, const struct qn_operand *data)
{
    return format == QN_MEM_I8 ? 1 : 2 * qn_operand_halves(data);
}
