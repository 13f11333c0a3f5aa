/* The geometry of cube maps: between a place on a face and a direction. */
#pragma once

#include "base/macros.h"

/* A face's s and t are `sign` times the direction's component `axis`. Face f looks along axis
 * f / 2, backwards if f is odd. */
struct qn_face_axis {
    int8_t axis, sign;
};

static inline struct qn_face_axis qn_face_axis(unsigned face, unsigned coordinate)
{
    static const struct qn_face_axis axes[6][2] = {
        {{2, -1}, {1, -1}}, {{2, 1}, {1, -1}}, {{0, 1}, {2, 1}},
        {{0, 1}, {2, -1}},  {{0, 1}, {1, -1}}, {{0, -1}, {1, -1}},
    };
    if (coordinate == 2)
        return (struct qn_face_axis){(int8_t)(face / 2), (int8_t)(face & 1 ? -1 : 1)};
    return axes[face][coordinate];
}

/* Turns (s, t, distance), measured from the cube's centre, from one face's frame to another's. */
static inline void qn_change_face(unsigned from, unsigned to, float point[3])
{
    float direction[3] = {0};
    for (unsigned i = 0; i < 3; i++)
        direction[qn_face_axis(from, i).axis] = point[i] * (float)qn_face_axis(from, i).sign;
    for (unsigned i = 0; i < 3; i++)
        point[i] = direction[qn_face_axis(to, i).axis] * (float)qn_face_axis(to, i).sign;
}

/* The face that lies beyond an edge: that of `coordinate`, 0 or 1, at its high or low end. */
static inline unsigned qn_adjacent_face(unsigned face, unsigned coordinate, bool high)
{
    const struct qn_face_axis along = qn_face_axis(face, coordinate);
    return 2u * (unsigned)along.axis + (high != (along.sign > 0));
}
