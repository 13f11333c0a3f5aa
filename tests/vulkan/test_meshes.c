/* Task and mesh shaders. */
#include "harness.h"

/* Workgroup n draws a column eight pixels wide, whose colour belongs to its primitives. */
#define COLUMN(declarations, column)                                                               \
    declarations GLSL(                                                                             \
        layout(local_size_x = 4) in; layout(triangles, max_vertices = 4, max_primitives = 3) out;  \
        layout(location = 0) perprimitiveEXT out vec4 tint[];                                      \
        void main() {                                                                              \
            uint i = gl_LocalInvocationIndex;                                                      \
            SetMeshOutputsEXT(4, 3);                                                               \
            gl_MeshVerticesEXT[i].gl_Position =                                                    \
                vec4(float(column + i % 2) / 4 - 1, float(i / 2 * 2) - 1, 0, 1);                   \
            if (i < 3) {                                                                           \
                gl_PrimitiveTriangleIndicesEXT[i] = uvec3(0, 1, 2) + i % 2;                        \
                gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = i == 2;                              \
                tint[i] = i == 2 ? vec4(1) : colour;                                               \
            }                                                                                      \
        })

static const char tinted[] = "#extension GL_EXT_mesh_shader : enable\n" GLSL(
    layout(location = 0) perprimitiveEXT in vec4 tint;
    layout(location = 0) out vec4 result;
    void main() { result = tint; });

VULKAN_TEST(a_mesh_shader_draws_what_it_does_not_cull)
{
    use_pipeline(
        (struct pipeline_options){.mesh = COLUMN("", gl_WorkGroupID.x), .fragment = tinted});
    begin_target();
    set_colour(GREEN);
    FN(vkCmdDrawMeshTasksEXT)(commands, 3, 1, 1);
    vkCmdEndRendering(commands);
    expect_rectangle(0, 0, 24, SIZE, GREEN);
    expect_rectangle(24, 0, SIZE - 24, SIZE, BLANK);
}

static uint32_t columns_of_tasks(int x, int y)
{
    (void)y;
    return (uint32_t[]){BLANK, BLANK, RED, BLANK, GREEN, GREEN, BLANK, BLANK}[x / 8];
}

VULKAN_TEST(tasks_launch_meshes_with_their_payloads_and_in_order)
{
    const struct buffer launch = make_buffer((uint32_t[]){2, 1, 1}, 12);
    use_pipeline((struct pipeline_options) {
        .task = GLSL(
            taskPayloadSharedEXT uint first;
            void main() {
                first = 2 * gl_WorkGroupID.x;
                EmitMeshTasksEXT(gl_WorkGroupID.x, 1, 1);
            }),
        .mesh = COLUMN("taskPayloadSharedEXT uint first;", first + gl_WorkGroupID.x),
        .fragment = tinted
    });
    begin_target();
    set_colour(GREEN);
    FN(vkCmdDrawMeshTasksEXT)(commands, 3, 1, 1);
    set_colour(RED);
    FN(vkCmdDrawMeshTasksIndirectEXT)(commands, launch.handle, 0, 1, 12);
    vkCmdEndRendering(commands);
    expect_picture(SIZE, SIZE, columns_of_tasks, 0);
}
