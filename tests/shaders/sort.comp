#version 310 es
// Each invocation sorts its own 24 numbers in a private array.
layout(local_size_x = 8) in;
layout(std430, binding = 0) buffer Rows { int rows[][24]; };

void main()
{
    int row[24] = rows[gl_GlobalInvocationID.x];
    for (int i = 1; i < row.length(); i++) {
        int value = row[i], j = i;
        for (; j > 0 && row[j - 1] > value; j--)
            row[j] = row[j - 1];
        row[j] = value;
    }
    rows[gl_GlobalInvocationID.x] = row;
}
