#version 300 es
// Nested loops that lanes leave at different times, a switch and early returns.
precision highp float;
uniform int shape, steps;
in vec3 direction;
out vec4 colour;

float distance_to(vec3 p)
{
    switch (shape) {
    case 0:
        return length(p) - 1.0;
    case 1:
        p = mod(p, 4.0) - 2.0;
    default:
        for (int i = 0; i < shape; i++) {
            p = abs(p) * 1.5 - vec3(1.0, 0.6, 0.3);
            if (dot(p, p) > 64.0)
                break;
        }
        return (length(p) - 1.0) * pow(1.5, -float(shape));
    }
}

void main()
{
    float travelled = 0.0;
    colour = vec4(0.0);
    for (int i = 0; i < steps; i++) {
        float gap = distance_to(vec3(0.0, 0.0, -4.0) + direction * travelled);
        if (gap < 0.001) {
            colour = vec4(atan(direction.y, direction.x), tanh(travelled), asin(direction.z), 1.0);
            return;
        }
        travelled += gap;
    }
}
