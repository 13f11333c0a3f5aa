// The tessellator, as functions that need no state: how much a patch makes, the corners of its
// nth primitive, and where a corner lies.
//
// Sides are numbered anticlockwise in (u, v), from the one where v is 0. A triangle is a set of
// rings, of which ring 0 is its edge. A quad is an edge around a grid, whose rim is ring 1. Between
// two rings, each side is a band of triangles.
//
// A point has one name, so that its vertex is shaded once: a side, a ring and a place along them,
// or, in a grid and on isolines, a row and a column.

#define ROW_SHIFT 7
#define SIDE_SHIFT 13
#define INNER_U 4 // among the edges of a patch, after its sides
#define INNER_V 5

struct Segments {
    uvec4 outer;
    uvec2 inner; // 1 only if every level is
};

bool is_triangle()
{
    return source.domain == QN_DOMAIN_TRIANGLES;
}

uint sides()
{
    return is_triangle() ? 3 : 4;
}

Segments load_segments(uint number)
{
    uint at = number * source.patch_words + QN_PATCH_SEGMENTS;
    return Segments(uvec4(FIXED_PAIR(source.records, at), FIXED_PAIR(source.records, at + 2)),
                    FIXED_PAIR(source.records, at + INNER_U));
}

// Exact for the small numbers here, and far cheaper than dividing integers.
uint quotient(uint dividend, uint divisor)
{
    return uint((float(dividend) + 0.5) / float(divisor));
}

// The largest q for which q * (q + parity) is at most `count`. From the centre out, that is how the
// points and the triangles of a triangle's rings add up.
uint rings_within(uint count, uint parity)
{
    return uint((sqrt(float(4 * count + 2 + parity)) - float(parity)) / 2);
}

// Returns the primitives and the points of a patch that is not discarded.
uvec2 count_tessellated(Segments cut)
{
    uint edge = cut.outer.x + cut.outer.y + cut.outer.z + (is_triangle() ? 0 : cut.outer.w);
    uint u = cut.inner.x, v = cut.inner.y, inside = (u - 1) * (v - 1);
    if (is_triangle() && u != 1) {
        uint rings = (u - 1) / 2, centre = ~u & 1;
        inside = 3 * rings * (rings + centre) + centre;
    }

    // Euler's formula gives the triangles.
    uvec2 counts = uvec2(edge + 2 * inside - 2, edge + inside);
    if (source.domain == QN_DOMAIN_ISOLINES)
        counts = uvec2(u * v, (u + 1) * v);
    return source.corners == 1 ? counts.yy : counts;
}

uint name_point(uint side, uint row, uint place)
{
    return side << SIDE_SHIFT | row << ROW_SHIFT | place;
}

uint side_length(Segments cut, uint ring, uint side)
{
    uint inner = (side & 1) == 0 || is_triangle() ? cut.inner.x : cut.inner.y;
    uint outer = side < 2 ? (side == 0 ? cut.outer.x : cut.outer.y)
                          : (side == 2 ? cut.outer.z : cut.outer.w);
    return ring == 0 ? outer : inner - 2 * ring;
}

// A side's last point is the first of the next.
uint ring_point(Segments cut, uint ring, uint side, uint place)
{
    uint length = side_length(cut, ring, side);
    side = place == length ? side + 1 : side;
    side = side == sides() || (length == 0 && is_triangle()) ? 0 : side;
    place = place == length ? 0 : place;

    uvec2 last = cut.inner - 1;
    uvec2 cell = side < 2 ? (side == 0 ? uvec2(1 + place, 1) : uvec2(last.x, 1 + place))
                          : (side == 2 ? uvec2(last.x - place, last.y) : uvec2(1, last.y - place));
    return ring == 0 || is_triangle() ? name_point(side, ring, place) : name_point(0, cell.y, cell.x);
}

// Each triangle of a band takes one step along its outer or its inner side, as a line's pixels do.
uvec3 band_triangle(Segments cut, uint ring, uint side, uint number)
{
    uint outer = side_length(cut, ring, side), steps = outer + side_length(cut, ring + 1, side);
    uint progress = number * outer + (steps - 1) / 2;
    uint along = quotient(progress, steps), inward = number - along;
    bool is_outer = progress + outer >= (along + 1) * steps;
    return uvec3(ring_point(cut, ring, side, along),
                 ring_point(cut, is_outer ? ring : ring + 1, side, (is_outer ? along : inward) + 1),
                 ring_point(cut, ring + 1, side, inward));
}

// Takes whole sides off `number`, and returns the one that it falls in, or sides().
uint find_side(Segments cut, bool of_bands, inout uint number)
{
    uint side = 0;
    for (uint i = 0; i < 4; i++) {
        uint size = side_length(cut, 0, i) + (of_bands ? side_length(cut, 1, i) : 0);
        bool passes = side == i && i < sides() && number >= size;
        number -= passes ? size : 0;
        side += passes ? 1 : 0;
    }
    return side;
}

// Each cell's diagonal points at the centre, so that no triangle cuts across the corner of a ring.
uvec3 grid_triangle(Segments cut, uint number)
{
    uint columns = cut.inner.x - 2, row = quotient(number / 2, columns);
    uvec2 cell = 1 + uvec2(number / 2 - row * columns, row);
    uint up = name_point(0, 1, 0);
    uvec3 rising = (number & 1) == 0 ? uvec3(0, 1, up + 1) : uvec3(0, up + 1, up);
    uvec3 falling = (number & 1) == 0 ? uvec3(0, 1, up) : uvec3(1, up + 1, up);
    bool rises = 2 * cell.x + 1 < cut.inner.x == 2 * cell.y < cut.inner.y;
    return name_point(0, cell.y, cell.x) + (rises ? rising : falling);
}

// Anticlockwise. The outer bands come first.
uvec3 find_triangle(Segments cut, uint number)
{
    // Direct3D prescribes the diagonal of a whole quad.
    if (cut.inner.x == 1 && !is_triangle())
        return name_point(1, 0, 0) * (number == 0 ? uvec3(0, 1, 3) : uvec3(3, 1, 2));
    if (cut.inner.x == 1)
        return name_point(1, 0, 0) * uvec3(0, 1, 2);

    uint ring = 0, side = find_side(cut, true, number);
    if (side == sides()) {
        if (!is_triangle())
            return grid_triangle(cut, number);
        side = number % 3;
        number /= 3;

        uint odd = cut.inner.x & 1, bands = (cut.inner.x - 2) / 2;
        uint within = rings_within(number / 2, odd);
        if (within == bands)
            return name_point(0, bands + 1, 0) + uvec3(0, name_point(1, 0, 0), name_point(2, 0, 0));
        ring = bands - within;
        number -= 2 * within * (within + odd);
    }
    return band_triangle(cut, ring, side, number);
}

uint find_point(Segments cut, uint number)
{
    uint side = find_side(cut, false, number);
    if (side != sides())
        return name_point(side, 0, number);
    if (!is_triangle()) {
        uint row = quotient(number, cut.inner.x - 1);
        return name_point(0, 1 + row, 1 + number - row * (cut.inner.x - 1));
    }
    uint rings = (cut.inner.x - 1) / 2, centre = ~cut.inner.x & 1;
    uint within = rings_within(number / 3, centre);
    if (within == rings)
        return name_point(0, rings + 1, 0);
    return name_point(number % 3, rings - within, number / 3 - within * (within + centre));
}

// The points at its source.corners.
uvec3 find_primitive(Segments cut, uint number)
{
    if (source.domain == QN_DOMAIN_ISOLINES) {
        uint in_line = cut.inner.x + (source.corners == 1 ? 1 : 0), line = quotient(number, in_line);
        return name_point(0, line, number - line * in_line) + uvec3(0, 1, 0);
    }
    if (source.corners == 1)
        return uvec3(find_point(cut, number));
    uvec3 corners = find_triangle(cut, number);
    return source.is_clockwise != 0 ? corners.xzy : corners;
}

// Rounds so that 1 less the result is exact, as the APIs demand of every coordinate.
float snap(float coordinate)
{
    return roundEven(coordinate * float(1 << 23)) / float(1 << 23);
}

// Where a point divides an edge. Both halves are measured from their ends, so two patches that run
// along an edge in opposite directions agree. The two short segments lie around the middle.
float divide_edge(uint number, uint edge, uint place)
{
    uint at = number * source.patch_words + edge;
    uint segments = FIXED_WORD(source.records, at + QN_PATCH_SEGMENTS);
    float length = uintBitsToFloat(FIXED_WORD(source.records, at + QN_PATCH_LENGTHS));
    uint from_end = min(place, segments - place);

    float middle = (segments & 1) != 0 ? 0.5 - 0.5 * length : 0.5;
    float distance = from_end == 0 ? 0.0 : snap(from_end == segments / 2 ? middle : from_end * length);
    return from_end == place ? distance : 1 - distance;
}

vec3 locate_point(uint index)
{
    uint number = index >> QN_POINT_BITS, place = bitfieldExtract(index, 0, ROW_SHIFT);
    uint row = bitfieldExtract(index, ROW_SHIFT, SIDE_SHIFT - ROW_SHIFT);
    uint side = bitfieldExtract(index, SIDE_SHIFT, QN_POINT_BITS - SIDE_SHIFT);
    bool is_outer = row == 0 && source.domain != QN_DOMAIN_ISOLINES;
    float along = divide_edge(number, is_outer ? side : INNER_U, is_triangle() ? place + row : place);
    float across = divide_edge(number, is_triangle() ? INNER_U : INNER_V, row);

    if (is_triangle()) {
        // A ring's corner is where the perpendiculars through two edges' points meet.
        float inset = snap(across / 3);
        vec3 point = vec3(along - inset, 2 * inset, 1 - along - inset);
        return side == 0 ? point : side == 1 ? point.zxy : point.yzx;
    }
    vec2 point = (side & 1) == 0 ? vec2(along, across) : vec2(1 - across, along);
    return vec3(side < 2 ? point : 1 - point, 0);
}
