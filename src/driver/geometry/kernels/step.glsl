// What all the kernels of geometry work share: their values, their plan, and the list that they read.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#include "driver/kernels/memory.glsl"
#include "driver/geometry/kernels/values.h"

layout(push_constant, scalar) uniform Values {
    layout(offset = QN_VERTEX_VALUES_B) qn_vertex_source source;
    qn_step_values own;
};

RECORD_TYPES(Plan, qn_plan)
RECORD_TYPES(Carry, qn_geometry_carry)
RECORD_TYPES(List, qn_list_arguments)

// A kernel reads as PLANNED only what earlier kernels wrote.
#define PLAN Plan(own.plan).value
#define PLANNED FixedPlan(own.plan).value
#define CARRY Carry(own.new_carry).value
#define CARRIED FixedCarry(own.old_carry).value

#define THREAD gl_GlobalInvocationID.x
#define LANE gl_SubgroupInvocationID

// Each file is a library of functions, which has no use for an entry point.
void main() {}

qn_plan_grid grid_of(uint threads)
{
    return qn_plan_grid(uint[](threads, 1, 1), uint[](QN_GROUP_THREADS, 1, 1));
}

// Without indices, the first vertex comes as the base vertex, and an index is its position.
qn_list_arguments input_arguments()
{
    uint indexed = own.from.indices != 0 ? 1 : 0;
    uint64_t address = own.from.arguments;
    return qn_list_arguments(FIXED_WORD(address, 0), FIXED_WORD(address, 1),
                             indexed * FIXED_WORD(address, 2), FIXED_WORD(address, 2 + indexed),
                             FIXED_WORD(address, 3 + indexed));
}

uint index_at(uint position)
{
    uint first = min(input_arguments().first_index, own.from.readable);
    uint index = own.from.indices == 0 ? position : 0;
    if (position < own.from.readable - first)
        index = load_index(own.from.indices, own.from.skipped + first + position, own.from.log2_index_B);
    return index;
}

uint count_primitives(qn_primitive_shape shape, uint vertices)
{
    uint steps = (vertices - shape.least) / shape.step + 1 + shape.closes;
    return vertices < shape.least ? 0 : steps << shape.halves;
}

// Where in a run of `vertices` a primitive's corner is. Only line loops and triangle strips with
// adjacency look at `vertices`, to see if this primitive is the last.
uint corner_position(qn_primitive_shape shape, uint primitive, uint corner, uint vertices)
{
    const uint span = 6; // of a triangle with adjacency; its strip has one more only if it goes on
    uint start = (primitive >> shape.halves) * shape.step, left = vertices - start;
    uint places = (primitive & 1) != 0 ? shape.odd_places : shape.even_places;
    uint place = places >> QN_PLACE_BITS * corner & (1 << QN_PLACE_BITS) - 1;

    uint position = start + place;
    position = place == QN_PLACE_HUB ? 0 : position;
    position = place == QN_PLACE_CLOSING ? (left == 1 ? 0 : start + 1) : position;
    position = place == QN_PLACE_BEHIND ? (start == 0 ? 1 : start - 2) : position;
    position = place == QN_PLACE_AHEAD ? start + span - (left >= span + 2 ? 0 : 1) : position;
    return places == 0 ? start + corner : position;
}

// The input's primitives are numbered over all its instances.
uint instance_of(const uint primitive)
{
    return primitive / PLANNED.primitives;
}

uint number_in_instance(uint primitive)
{
    return primitive - instance_of(primitive) * PLANNED.primitives;
}

uint position_of(uint primitive, uint corner)
{
    return corner_position(own.from.shape, number_in_instance(primitive), corner, input_arguments().count);
}

// The number of the record that feeding left for a corner.
uint fed_record(const uint primitive, const uint corner)
{
    uint number = position_of(primitive, corner);
    if (own.numbers != 0)
        number = FIXED_WORD(own.numbers, number);
    return instance_of(primitive) * PLANNED.fed_vertices + number;
}

// What is tessellated has the ID of its patch.
uint primitive_id(const uint primitive)
{
    uint id = number_in_instance(primitive) + CARRIED.primitives;
    if (own.from.is_tessellated != 0) {
        uint number = index_at(position_of(primitive, 0)) >> QN_POINT_BITS;
        id = FIXED_WORD(source.records, number * source.patch_words + QN_PATCH_ID);
    }
    return id;
}

// The number of the record for a geometry shader's vertex. Neighbouring threads have neighbouring
// records, so what a shader does not emit leaves whole pages untouched.
uint emitted_record(const uint vertex)
{
    return (gl_WorkGroupID.x * own.max_vertices + vertex) * QN_GROUP_THREADS + LANE;
}

// What a geometry shader notes of each primitive that it ends.
#define END_VERTEX_SHIFT 3
#define END_STREAM_SHIFT 1
#define END_STREAM_MASK 3
#define END_IS_ODD 1
