#version 300 es
// More outputs than there are registers, one of them chosen at run time.
in vec4 position;
uniform int special;
out vec4 values[25];

void main()
{
    for (int i = 0; i < 25; i++)
        values[i] = position * float(i + 1) + position.wzyx;
    values[special] = vec4(1.0);
    gl_Position = position;
}
