// Lights a block's texture and fades it into the sky, for both APIs.
precision highp float;

#ifdef VULKAN
layout(binding = 0) uniform sampler2DArray blocks;
layout(push_constant) uniform Sky {
    layout(offset = 64) vec3 sky;
};
#else
uniform highp sampler2DArray blocks;
uniform vec3 sky;
#endif

in vec3 texel;
in vec2 light_and_range;
layout(location = 0) out vec4 colour;

void main()
{
    vec4 block = texture(blocks, texel);
    float fog = smoothstep(45.0, 135.0, light_and_range.y);
    colour = vec4(mix(block.rgb * light_and_range.x, sky, fog), block.a);
}
