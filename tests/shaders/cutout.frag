// Alpha-tested foliage, with a discard inside a loop and a projected texture.
precision mediump float;
uniform sampler2D layers[3], light_map;
varying vec2 uv;
varying vec4 light_position;

void main()
{
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 3; i++) {
        vec4 texel = texture2D(layers[i], uv * float(i + 1), -0.5);
        if (texel.a < 0.5)
            discard;
        sum += texel;
    }
    gl_FragColor = sum * texture2DProj(light_map, light_position) * (gl_FrontFacing ? 1.0 : 0.5);
}
