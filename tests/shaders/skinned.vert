#version 300 es
// Indexes a uniform array of matrices by an integer attribute.
in vec4 position, weights;
in uvec4 joints;
uniform mat4 bones[48], view_projection;
flat out uint main_joint;

void main()
{
    vec4 moved = vec4(0.0);
    for (int i = 0; i < 4; i++)
        moved += weights[i] * (bones[joints[i]] * position);
    main_joint = joints.x;
    gl_Position = view_projection * moved;
}
