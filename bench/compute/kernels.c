/* The three kernels, written as a textbook would, and the same work on the CPU. */
#include "kernel.h"

#include <math.h>
#include <stdint.h>

#define TEXT(...) #__VA_ARGS__
#define GLSL(...) "#version 310 es\n" TEXT(__VA_ARGS__)

/* Repeats from run to run. */
static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525u + 1013904223u;
    return *state >> 8;
}

/* ---- The product of two matrices, a tile at a time through shared memory ---- */

#define ORDER 256
#define TILE 16

struct factors {
    float a[ORDER][ORDER], b[ORDER][ORDER];
};

/* Small whole numbers, so that every sum is exact. */
static void make_factors(void *input)
{
    struct factors *factors = input;
    uint32_t state = 1;
    for (int row = 0; row < ORDER; row++) {
        for (int column = 0; column < ORDER; column++) {
            factors->a[row][column] = (float)(next_random(&state) % 33) - 16;
            factors->b[row][column] = (float)(next_random(&state) % 33) - 16;
        }
    }
}

static bool is_product(const void *input, const void *output)
{
    const struct factors *factors = input;
    const float *product = output;
    for (int i = 0; i < ORDER * ORDER; i++) {
        float sum = 0;
        for (int k = 0; k < ORDER; k++)
            sum += factors->a[i / ORDER][k] * factors->b[k][i % ORDER];
        if (product[i] != sum)
            return false;
    }
    return true;
}

/* clang-format off */
const struct kernel matrix_product = {
    .name = "a product of 256x256 matrices",
    .source = GLSL(
        layout(local_size_x = TILE, local_size_y = TILE) in;
        layout(std430, binding = 0) readonly buffer Factors {
            float a[ORDER * ORDER], b[ORDER * ORDER];
        };
        layout(std430, binding = 1) writeonly buffer Product { float product[]; };
        shared float tile_a[TILE][TILE], tile_b[TILE][TILE];
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy), local = ivec2(gl_LocalInvocationID.xy);
            float sum = 0.0;
            for (int start = 0; start < ORDER; start += TILE) {
                tile_a[local.y][local.x] = a[at.y * ORDER + start + local.x];
                tile_b[local.y][local.x] = b[(start + local.y) * ORDER + at.x];
                barrier();
                for (int k = 0; k < TILE; k++)
                    sum += tile_a[local.y][k] * tile_b[k][local.x];
                barrier();
            }
            product[at.y * ORDER + at.x] = sum;
        }),
    .workgroups = {ORDER / TILE, ORDER / TILE},
    .input_B = sizeof(struct factors),
    .output_B = sizeof(float[ORDER][ORDER]),
    .make_input = make_factors,
    .is_right = is_product,
};
/* clang-format on */

/* ---- A sum: a tree in each workgroup, and an atomic addition between them ---- */

#define TERMS (1 << 20)
#define TREE_WIDTH 256

static void make_terms(void *input)
{
    uint32_t *terms = input, state = 2;
    for (int i = 0; i < TERMS; i++)
        terms[i] = next_random(&state);
}

static bool is_sum(const void *input, const void *output)
{
    const uint32_t *terms = input;
    uint32_t sum = 0;
    for (int i = 0; i < TERMS; i++)
        sum += terms[i];
    return *(const uint32_t *)output == sum;
}

/* clang-format off */
const struct kernel reduction = {
    .name = "a reduction of 1,048,576 words",
    .source = GLSL(
        layout(local_size_x = TREE_WIDTH) in;
        layout(std430, binding = 0) readonly buffer Terms { uint terms[]; };
        layout(std430, binding = 1) buffer Sum { uint sum; };
        shared uint partial[TREE_WIDTH];
        void main() {
            int local = int(gl_LocalInvocationIndex);
            int first = 2 * TREE_WIDTH * int(gl_WorkGroupID.x) + local;
            partial[local] = terms[first] + terms[first + TREE_WIDTH];
            for (int width = TREE_WIDTH / 2; width > 0; width /= 2) {
                barrier();
                if (local < width)
                    partial[local] += partial[local + width];
            }
            if (local == 0)
                atomicAdd(sum, partial[0]);
        }),
    .workgroups = {TERMS / (2 * TREE_WIDTH), 1},
    .input_B = TERMS * sizeof(uint32_t),
    .output_B = sizeof(uint32_t),
    .make_input = make_terms,
    .is_right = is_sum,
};
/* clang-format on */

/* ---- A step of particles that four bodies attract, and that bounce off a floor ---- */

#define PARTICLES (1 << 18)
#define BODIES 4
#define PARTICLES_PER_GROUP 128
#define STEP_S 0.015625f
#define SOFTENING 0.25f
#define TOLERANCE 1e-4f

struct particle {
    float position[4], velocity[4];
};

struct world {
    float bodies[BODIES][4]; /* position and mass */
    struct particle particles[PARTICLES];
};

static void make_world(void *input)
{
    float *numbers = input;
    uint32_t state = 3;
    for (size_t i = 0; i < sizeof(struct world) / sizeof(float); i++)
        numbers[i] = (float)(next_random(&state) % 4096) / 1024 - 2;
}

static struct particle step(const struct world *world, struct particle particle)
{
    for (int i = 0; i < BODIES; i++) {
        float to_body[3], square = SOFTENING;
        for (int axis = 0; axis < 3; axis++) {
            to_body[axis] = world->bodies[i][axis] - particle.position[axis];
            square += to_body[axis] * to_body[axis];
        }
        float pull = STEP_S * world->bodies[i][3] / (square * sqrtf(square));
        for (int axis = 0; axis < 3; axis++)
            particle.velocity[axis] += to_body[axis] * pull;
    }
    if (particle.position[1] < -1)
        particle.velocity[1] = fabsf(particle.velocity[1]);
    for (int axis = 0; axis < 3; axis++)
        particle.position[axis] += particle.velocity[axis] * STEP_S;
    return particle;
}

static bool is_step(const void *input, const void *output)
{
    const struct world *world = input;
    const struct particle *moved = output;
    for (int i = 0; i < PARTICLES; i++) {
        const struct particle expected = step(world, world->particles[i]);
        for (int axis = 0; axis < 4; axis++) {
            if (!(fabsf(moved[i].position[axis] - expected.position[axis]) <= TOLERANCE &&
                  fabsf(moved[i].velocity[axis] - expected.velocity[axis]) <= TOLERANCE))
                return false;
        }
    }
    return true;
}

/* clang-format off */
const struct kernel particle_step = {
    .name = "a step of 262,144 particles",
    .source = GLSL(
        layout(local_size_x = PARTICLES_PER_GROUP) in;
        struct Particle { vec4 position, velocity; };
        layout(std430, binding = 0) readonly buffer World {
            vec4 bodies[BODIES];
            Particle particles[];
        };
        layout(std430, binding = 1) writeonly buffer Moved { Particle moved[]; };
        void main() {
            Particle particle = particles[gl_GlobalInvocationID.x];
            for (int i = 0; i < BODIES; i++) {
                vec3 to_body = bodies[i].xyz - particle.position.xyz;
                float nearness = inversesqrt(dot(to_body, to_body) + SOFTENING);
                float pull = STEP_S * bodies[i].w * nearness * nearness * nearness;
                particle.velocity.xyz += to_body * pull;
            }
            if (particle.position.y < -1.0)
                particle.velocity.y = abs(particle.velocity.y);
            particle.position.xyz += particle.velocity.xyz * STEP_S;
            moved[gl_GlobalInvocationID.x] = particle;
        }),
    .workgroups = {PARTICLES / PARTICLES_PER_GROUP, 1},
    .input_B = sizeof(struct world),
    .output_B = PARTICLES * sizeof(struct particle),
    .make_input = make_world,
    .is_right = is_step,
};
/* clang-format on */
