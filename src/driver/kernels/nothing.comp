// The least that a compute command can do, for one that only waits or notes the time.
#version 460

layout(local_size_x = 1) in;

void main()
{
}
