// Five ordinary kernels, as textbooks have them. workloads.c runs them.

#define TILE 16

kernel void product(global const float *a, global const float *b, global float *c, int n)
{
    local float rows[TILE][TILE], columns[TILE][TILE];
    const int x = get_local_id(0), y = get_local_id(1);
    const int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int first = 0; first < n; first += TILE) {
        rows[y][x] = a[row * n + first + x];
        columns[y][x] = b[(first + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += rows[y][k] * columns[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

kernel void convolution(global const float *in, constant float *weights, global float *out,
                        int radius)
{
    const int x = get_global_id(0), y = get_global_id(1);
    const int width = get_global_size(0), height = get_global_size(1);
    float sum = 0;
    for (int j = -radius; j <= radius; j++) {
        for (int i = -radius; i <= radius; i++) {
            sum += weights[(j + radius) * (2 * radius + 1) + i + radius] *
                   in[clamp(y + j, 0, height - 1) * width + clamp(x + i, 0, width - 1)];
        }
    }
    out[y * width + x] = sum;
}

// One pass of Stockham's transform, which joins pairs of transforms of `length` points.
kernel void fft_pass(global const float2 *in, global float2 *out, int length)
{
    const int i = get_global_id(0), k = i & (length - 1);
    float c;
    const float s = sincos(-M_PI_F * k / length, &c);
    const float2 a = in[i], b = in[i + get_global_size(0)];
    const float2 turned = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
    out[2 * i - k] = a + turned;
    out[2 * i - k + length] = a - turned;
}

// One step of a bitonic sort, whose sorted runs are to have `run` keys.
kernel void sort_step(global float *keys, uint run, uint distance)
{
    const uint i = get_global_id(0), low = 2 * i - (i & (distance - 1)), high = low + distance;
    const float a = keys[low], b = keys[high];
    if ((a > b) == ((low & run) == 0)) {
        keys[low] = b;
        keys[high] = a;
    }
}

// A body is a position and a mass.
kernel void attract(global const float4 *bodies, global float4 *pulls, local float4 *tile)
{
    const float4 own = bodies[get_global_id(0)];
    float3 pull = 0;
    for (size_t first = 0; first < get_global_size(0); first += get_local_size(0)) {
        tile[get_local_id(0)] = bodies[first + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < get_local_size(0); i++) {
            const float3 towards = tile[i].xyz - own.xyz;
            const float nearness = rsqrt(dot(towards, towards) + 0.01f);
            pull += towards * (tile[i].w * nearness * nearness * nearness);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    pulls[get_global_id(0)] = (float4)(pull, 0);
}
