// The watertight test of a ray against a triangle, after Woop, Benthin and Wald (2013).
//
// Space is sheared so that the ray runs along z from the origin. A vertex then has the same
// coordinates in every triangle that shares it, and the triangles on the two sides of an edge work
// out exactly opposite values for it. So no ray slips between them.

struct Shear {
    vec3 factors;
    uint axis; // the ray's longest, which becomes z
};

vec3 turn(vec3 v, uint axis)
{
    return mix(mix(v, v.zxy, bvec3(axis == 1)), v.yzx, bvec3(axis == 0));
}

Shear shear_for(vec3 direction)
{
    vec3 size = abs(direction);
    uint axis = size.z >= max(size.x, size.y) ? 2 : size.y >= size.x ? 1 : 0;
    vec3 turned = turn(direction, axis);
    return Shear(vec3(turned.xy, 1) * (1 / turned.z), axis);
}

vec3 shear_vertex(Shear shear, vec3 from_origin)
{
    vec3 v = turn(from_origin, shear.axis);
    precise vec2 across = fma(-shear.factors.xy, v.zz, v.xy);
    return vec3(across, v.z);
}

// Which side of the edge from p to q the ray passes, where the products round to the same number.
// What the rounding dropped decides. If the ray is right on the edge, it counts as a hair to the
// right and less still upwards, so that just one of the triangles round an edge or a vertex is hit.
float settle_tie(vec2 p, vec2 q)
{
    precise float product = q.x * p.y;
    precise float rest = fma(q.x, p.y, -product) - fma(q.y, p.x, -product);
    return rest != 0 ? rest : q.y != p.y ? q.y - p.y : p.x - q.x;
}

struct Crossing {
    float t;
    vec2 weights; // of the second and third vertices
    bool is_front;
};

// The vertices are relative to the ray's origin. The result's t may be NaN, which is no hit.
bool cross_triangle(Shear shear, vec3 first, vec3 second, vec3 third, out Crossing crossing)
{
    vec3 a = shear_vertex(shear, first), b = shear_vertex(shear, second),
         c = shear_vertex(shear, third);
    precise vec3 edges = vec3(c.x, a.x, b.x) * vec3(b.y, c.y, a.y) -
                         vec3(c.y, a.y, b.y) * vec3(b.x, c.x, a.x);
    vec3 sides = edges;

    if (any(equal(edges, vec3(0)))) {
        vec3 settled = vec3(settle_tie(b.xy, c.xy), settle_tie(c.xy, a.xy), settle_tie(a.xy, b.xy));
        sides = mix(edges, settled, equal(edges, vec3(0)));
    }

    float area = edges.x + edges.y + edges.z, inverse_area = 1 / area;
    crossing = Crossing(dot(edges, vec3(a.z, b.z, c.z)) * inverse_area * shear.factors.z,
                        edges.yz * inverse_area, (area > 0) == (shear.factors.z > 0));
    return min(sides.x, min(sides.y, sides.z)) > 0 || max(sides.x, max(sides.y, sides.z)) < 0;
}
