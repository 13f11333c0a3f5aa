#extension GL_EXT_ray_query : require
#extension GL_GOOGLE_include_directive : require
#include "rays.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

void main()
{
    Ray ray = ray_of(gl_GlobalInvocationID.xy);
    rayQueryEXT query;
    rayQueryInitializeEXT(query, accelerationStructureEXT(scene), ray.flags, 0xff, ray.origin, 0.0,
                          ray.direction, REACH);
    rayQueryProceedEXT(query);
    bool hits = rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
    keep(gl_GlobalInvocationID.xy, hits ? rayQueryGetIntersectionTEXT(query, true) : REACH);
}
