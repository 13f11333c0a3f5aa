// Both the closest-hit and the miss shader.
#extension GL_EXT_ray_tracing : require

layout(location = 0) rayPayloadInEXT float t;

void main()
{
    t = gl_RayTmaxEXT;
}
