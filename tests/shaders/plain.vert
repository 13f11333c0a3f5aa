// The least that a vertex shader does.
attribute vec4 position;

void main()
{
    gl_Position = position;
}
