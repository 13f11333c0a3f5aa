/* What OpenGL's own steps keep in qn_step_values.api. Both C and GLSL include this. */
#ifndef QN_GALLIUM_KERNEL_ARGUMENTS_H
#define QN_GALLIUM_KERNEL_ARGUMENTS_H

/* The words that the outline shader writes to VARYING_SLOT_FACE. */
#define QN_OUTLINE_IS_FRONT 0
#define QN_OUTLINE_SOURCE                                                                          \
    1 /* the number of the input primitive, over all instances of the piece                        \
       */
/* A stipple runs on from line to line while these two stay the same. */
#define QN_OUTLINE_INSTANCE 2
#define QN_OUTLINE_STRIP 3

/* The words of line stipple. */
#define QN_STIPPLE_SCALE 0 /* of the viewport */
#define QN_STIPPLE_TRANSLATE 2
#define QN_STIPPLE_PERIOD 4     /* in pixels: a multiple of QN_LINE_STIPPLE_BITS, at most 4096 */
#define QN_STIPPLE_LINES_JOIN 5 /* 0 if each line starts the pattern afresh */
#define QN_STIPPLE_IS_OUTLINED 6

/* The compiler's QN_LINE_ALONG_Y, QN_LINE_BACKWARDS and QN_LINE_OFFSET_SHIFT. */
#define QN_STIPPLE_ALONG_Y 1
#define QN_STIPPLE_BACKWARDS 2
#define QN_STIPPLE_OFFSET_SHIFT 2
/* So many of the shortest periods are longer than any render is wide. */
#define QN_STIPPLE_SPARE_PERIODS 1024

#endif
