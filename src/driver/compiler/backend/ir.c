/* Creates programs, blocks and instructions of the intermediate form. */
#include "driver/compiler/backend/ir.h"

#include <stdarg.h>
#include <string.h>

#include "util/bitscan.h"

struct qn_ir *qn_ir_create(void *mem_ctx, enum qn_isa_program_kind kind, unsigned max_blocks)
{
    struct qn_ir *ir = rzalloc(mem_ctx, struct qn_ir);

    ir->arena = linear_context_with_opts(ir, &(linear_opts){.min_buffer_size = 8 * 1024});
    ir->kind = kind;
    ir->blocks = QN_IR_ARRAY(ir, struct qn_block *, max_blocks);
    ir->value_count = QN_NO_VALUE + 1;
    ir->register_limit = QN_NUM_GPRS;
    return ir;
}

void *qn_ir_alloc(struct qn_ir *ir, size_t count, size_t size_B)
{
    /* The arena aligns less than register sets need. */
    const size_t align_B = _Alignof(qn_regs);
    char *memory = linear_zalloc_child(ir->arena, (unsigned)(count * size_B + align_B));

    return memory + (-(uintptr_t)memory & (align_B - 1));
}

void *qn_ir_grow(struct qn_ir *ir, void *array, unsigned count, size_t size_B)
{
    const unsigned smallest = 8;

    if (!count)
        return qn_ir_alloc(ir, smallest, size_B);
    if (count < smallest || !util_is_power_of_two_nonzero(count))
        return array;
    return memcpy(qn_ir_alloc(ir, (size_t)2 * count, size_B), array, count * size_B);
}

void qn_ir_fail(struct qn_ir *ir, const char *format, ...)
{
    va_list arguments;

    if (ir->error)
        return;
    va_start(arguments, format);
    ir->error = ralloc_vasprintf(ir, format, arguments);
    va_end(arguments);
}

struct qn_block *qn_add_block(struct qn_ir *ir)
{
    struct qn_block *block = QN_IR_ARRAY(ir, struct qn_block, 1);

    list_inithead(&block->instrs);
    block->index = ir->block_count;
    ir->blocks[ir->block_count++] = block;
    return block;
}

void qn_add_edge(struct qn_ir *ir, struct qn_block *from, struct qn_block *to)
{
    to->predecessors = (struct qn_block **)qn_ir_grow(ir, (void *)to->predecessors,
                                                      to->predecessor_count, sizeof(void *));
    to->predecessors[to->predecessor_count++] = from;
    from->successors[from->successors[0] != NULL] = to;
}

unsigned qn_predecessor_index(const struct qn_block *block, const struct qn_block *predecessor)
{
    unsigned i = 0;

    while (i < block->predecessor_count && block->predecessors[i] != predecessor)
        i++;
    return i;
}

struct qn_cursor qn_before(struct qn_ir *ir, struct qn_ir_instr *instr)
{
    return (struct qn_cursor){ir, instr->block, &instr->link};
}

struct qn_cursor qn_after(struct qn_ir *ir, struct qn_ir_instr *instr)
{
    return (struct qn_cursor){ir, instr->block, instr->link.next};
}

struct qn_cursor qn_after_phis(struct qn_ir *ir, struct qn_block *block)
{
    qn_foreach_instr(instr, block) {
        if (instr->op != QN_IR_PHI)
            return qn_before(ir, instr);
    }
    return qn_at_end(ir, block);
}

struct qn_cursor qn_at_end(struct qn_ir *ir, struct qn_block *block)
{
    return (struct qn_cursor){ir, block, &block->instrs};
}

struct qn_ir_instr *qn_build(struct qn_cursor at, unsigned op, unsigned dest_count,
                             unsigned src_count, const struct qn_ref *srcs)
{
    struct qn_ir_instr *instr =
        qn_ir_alloc(at.ir, 1, sizeof(*instr) + src_count * sizeof(struct qn_ref));

    instr->op = op;
    instr->dest_count = dest_count;
    instr->src_count = src_count;
    instr->src = (struct qn_ref *)(instr + 1);
    for (unsigned i = 0; i < dest_count; i++)
        instr->dest[i] = qn_new_value(at.ir);
    for (unsigned i = 0; i < src_count; i++) {
        if (srcs)
            instr->src[i] = srcs[i];
        instr->src[i].operand = (uint8_t)i;
    }
    instr->block = at.block;
    list_addtail(&instr->link, at.before);
    return instr;
}

struct qn_ir_instr *qn_build_to(struct qn_cursor at, unsigned op, struct qn_ref dest,
                                unsigned src_count, const struct qn_ref *srcs)
{
    struct qn_ir_instr *instr = qn_build(at, op, 0, src_count, srcs);

    instr->dest_count = 1;
    instr->dest[0] = dest;
    return instr;
}

void qn_move_instr(struct qn_cursor to, struct qn_ir_instr *instr)
{
    list_del(&instr->link);
    instr->block = to.block;
    list_addtail(&instr->link, to.before);
}

struct qn_value_table qn_index_values(struct qn_ir *ir)
{
    struct qn_value_table table = {
        .defs = QN_IR_ARRAY(ir, struct qn_ir_instr *, ir->value_count),
        .use_counts = QN_IR_ARRAY(ir, unsigned, ir->value_count),
    };

    qn_foreach_instr_in(instr, ir) {
        qn_foreach_value_dest(dest, instr)
            table.defs[dest->value] = instr;
        qn_foreach_value_src(src, instr)
            table.use_counts[src->value]++;
    }
    return table;
}
