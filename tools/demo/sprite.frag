#version 450

layout(location = 0) in vec2 offset;
layout(location = 1) flat in vec4 tint;

layout(location = 0) out vec4 colour;

void main()
{
    colour = vec4(tint.rgb, tint.a * (1.0 - smoothstep(0.4, 1.0, length(offset))));
}
